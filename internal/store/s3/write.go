package s3

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"path"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"
)

// tokenKey is the metadata by which a writer knows its own object. If a reply is
// lost the SDK sends the request again, and the condition then fails on the first.
const tokenKey = "ladle-token"

var anyObject = new("*")

func (f *fileSystem) newObject(path string, body []byte) *sdk.PutObjectInput {
	return &sdk.PutObjectInput{
		Bucket: f.bucket, Key: key(path), Body: bytes.NewReader(body), Metadata: map[string]string{tokenKey: rand.Text()},
		ServerSideEncryption: f.style.encryption, SSEKMSKeyId: f.style.key, ACL: f.style.acl, StorageClass: f.style.class,
	}
}

// settle turns the failure of a write into success if the object is there after all.
func (f *fileSystem) settle(ctx context.Context, path, token string, err error) error {
	if refusal := classify(err); errors.Is(refusal, fs.ErrExist) || errors.Is(refusal, fs.ErrNotExist) {
		if object, headErr := f.head(ctx, path); headErr == nil && object.Metadata[tokenKey] == token {
			return nil
		}
	}
	return classify(err)
}

// put writes an object if it has the given ETag, or with none if its name is free.
func (f *fileSystem) put(ctx context.Context, object *sdk.PutObjectInput, etag *string) error {
	if object.IfMatch = etag; etag == nil {
		object.IfNoneMatch = anyObject
	}
	_, err := f.client.PutObject(ctx, object)
	return f.settle(ctx, "/"+*object.Key, object.Metadata[tokenKey], err)
}

// A pending is a multipart upload.
type pending struct {
	token, id string
	etags     []*string
}

func (f *fileSystem) begin(ctx context.Context, path string) (*pending, error) {
	token := rand.Text()
	reply, err := f.client.CreateMultipartUpload(ctx, &sdk.CreateMultipartUploadInput{
		Bucket: f.bucket, Key: key(path), Metadata: map[string]string{tokenKey: token},
		ServerSideEncryption: f.style.encryption, SSEKMSKeyId: f.style.key, ACL: f.style.acl, StorageClass: f.style.class,
	})
	if err != nil {
		return nil, err
	}
	return &pending{token: token, id: aws.ToString(reply.UploadId)}, nil
}

// nextPart returns the number of another part, and the place for its ETag.
func (p *pending) nextPart() (number *int32, etag *string) {
	etag = new("")
	p.etags = append(p.etags, etag)
	return new(int32(len(p.etags))), etag
}

func (p *pending) ticket() string {
	return strings.Join(append([]string{p.token, p.id}, aws.ToStringSlice(p.etags)...), " ")
}

func (f *fileSystem) Complete(ctx context.Context, path, ticket string) error {
	words := strings.Fields(ticket)
	if len(words) < 3 {
		return f.explain("complete", path, fs.ErrInvalid)
	}
	var parts types.CompletedMultipartUpload
	for i, etag := range words[2:] {
		parts.Parts = append(parts.Parts, types.CompletedPart{PartNumber: new(int32(i + 1)), ETag: &etag})
	}
	_, err := f.client.CompleteMultipartUpload(ctx, &sdk.CompleteMultipartUploadInput{
		Bucket: f.bucket, Key: key(path), UploadId: &words[1], MultipartUpload: &parts, IfNoneMatch: anyObject,
	})
	return f.explain("complete", path, f.settle(ctx, path, words[0], err))
}

func (f *fileSystem) abort(ctx context.Context, key, id *string) error {
	_, err := f.client.AbortMultipartUpload(ctx, &sdk.AbortMultipartUploadInput{Bucket: f.bucket, Key: key, UploadId: id})
	if errors.Is(classify(err), fs.ErrNotExist) {
		return nil
	}
	return err
}

// giveUp aborts an upload that has failed. If that fails too, Abandon is left to do it.
func (f *fileSystem) giveUp(ctx context.Context, path string, p *pending) {
	_ = f.abort(context.WithoutCancel(ctx), key(path), &p.id)
}

// Abandon goes by whole names, the only way that every server can list uploads.
func (f *fileSystem) Abandon(ctx context.Context, dir, name string) error {
	whole := path.Join(dir, name)
	return f.explain("abandon", whole, f.abandon(ctx, key(whole), func(found string) bool { return found == *key(whole) }))
}

func (f *fileSystem) abandon(ctx context.Context, prefix *string, matches func(key string) bool) error {
	pages := sdk.NewListMultipartUploadsPaginator(f.client, &sdk.ListMultipartUploadsInput{Bucket: f.bucket, Prefix: prefix})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, upload := range page.Uploads {
			if strings.HasPrefix(*upload.Key, *prefix) && matches(*upload.Key) {
				if err := f.abort(ctx, upload.Key, upload.UploadId); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// Rename copies a file and then deletes it, so for a moment it has both names.
func (f *fileSystem) Rename(ctx context.Context, from, to string) error {
	source, err := f.head(ctx, from)
	if err != nil {
		if entry, _ := f.Stat(ctx, from); entry.IsDir {
			err = fmt.Errorf("%w: S3 cannot move a directory in one step", errors.ErrUnsupported)
		}
		return f.explain("rename", from, err)
	}
	if keys, err := f.firstKeys(ctx, to); err != nil {
		return f.explain("rename", to, err)
	} else if len(keys) > 0 {
		return f.explain("rename", to, fs.ErrExist)
	}
	if *source.ContentLength < partSize {
		err = f.copySmall(ctx, from, to, source)
	} else {
		err = f.copyLarge(ctx, from, to, source)
	}
	if err != nil {
		return err
	}
	return f.explain("rename", from, f.delete(ctx, key(from)))
}

// copySmall passes the bytes through, since few servers put a condition on a copy's target.
func (f *fileSystem) copySmall(ctx context.Context, from, to string, source *sdk.HeadObjectOutput) error {
	file := f.newFile(ctx, from, source)
	defer file.Close()
	data := make([]byte, file.size)
	if _, err := file.ReadAt(data, 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	return f.explain("rename", to, f.put(ctx, f.newObject(to, data), nil))
}

// copyLarge has the server copy the bytes into an upload.
func (f *fileSystem) copyLarge(ctx context.Context, from, to string, source *sdk.HeadObjectOutput) error {
	const stride = 64 << 20
	p, err := f.begin(ctx, to)
	if err != nil {
		return f.explain("rename", to, err)
	}
	var copies errgroup.Group
	copies.SetLimit(partsInFlight)
	for at, size := int64(0), *source.ContentLength; at < size; at += stride {
		number, etag := p.nextPart()
		copies.Go(func() error {
			reply, err := f.client.UploadPartCopy(ctx, &sdk.UploadPartCopyInput{
				Bucket: f.bucket, Key: key(to), UploadId: &p.id, PartNumber: number,
				CopySource: new(strings.ReplaceAll(url.QueryEscape(*f.bucket+from), "+", "%20")), CopySourceIfMatch: source.ETag,
				CopySourceRange: byteRange(at, min(at+stride, size)),
			})
			if err == nil {
				*etag = aws.ToString(reply.CopyPartResult.ETag)
			}
			return err
		})
	}
	if err = f.explain("rename", from, copies.Wait()); err == nil {
		err = f.Complete(ctx, to, p.ticket())
	}
	if err != nil {
		f.giveUp(ctx, to, p)
	}
	return err
}
