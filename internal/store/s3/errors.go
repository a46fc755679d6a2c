package s3

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

var errNoBucket = errors.New("there is no such bucket")

// replyOf returns the response that err came with, if the server gave one.
func replyOf(err error) *smithyhttp.Response {
	if e, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && e.Response != nil && e.Response.StatusCode != 0 && !lacksCredentials(err) {
		return e.Response
	}
	return nil
}

// lacksCredentials tells the failure of a credential service from that of S3. The SDK has no type for it.
func lacksCredentials(err error) bool { return strings.Contains(err.Error(), "get identity: ") }

// classify turns the server's refusals into the errors that callers branch on.
func classify(err error) error {
	reply := replyOf(err)
	refusal, ok := errors.AsType[smithy.APIError](err)
	if reply == nil || !ok {
		return err
	}
	words := strings.TrimSuffix(cmp.Or(refusal.ErrorMessage(), http.StatusText(reply.StatusCode)), ".")
	switch {
	case refusal.ErrorCode() == "NoSuchBucket":
		return errNoBucket
	case reply.StatusCode == http.StatusNotFound:
		return fs.ErrNotExist
	case reply.StatusCode == http.StatusPreconditionFailed:
		return fs.ErrExist
	case reply.StatusCode == http.StatusForbidden:
		return fmt.Errorf("%w: %.300s (%s)", fs.ErrPermission, words, refusal.ErrorCode())
	}
	return fmt.Errorf("the server says: %.300s (%s)", words, refusal.ErrorCode())
}

// explain makes one line of the SDK's error, with the full location.
func (f *fileSystem) explain(op, path string, err error) error {
	if err == nil {
		return nil
	}
	server := "S3"
	if endpoint, _ := url.Parse(*cmp.Or(f.client.Options().BaseEndpoint, new(""))); endpoint != nil && endpoint.Host != "" {
		server += " at " + endpoint.Host
	}
	cause := classify(err)
	netErr, broke := errors.AsType[*net.OpError](err)
	request, failed := errors.AsType[*url.Error](err)
	switch {
	case lacksCredentials(err):
		_, why, _ := strings.Cut(err.Error(), "get identity: ")
		cause = fmt.Errorf("found no credentials: set fs.s3a.access.key and fs.s3a.secret.key, or set up the AWS credential chain (%.300s)", why)
	case errors.Is(err, os.ErrDeadlineExceeded):
		cause = fmt.Errorf("%s gave no answer in time (fs.s3a.connection.timeout)", server)
	case broke:
		cause = fmt.Errorf("cannot reach %s: %w", server, netErr.Err)
	case failed:
		cause = fmt.Errorf("no reply came from %s: %w", server, request.Err)
	}
	return &fs.PathError{Op: op, Path: f.locate(path), Err: cause}
}
