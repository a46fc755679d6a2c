package metastore

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/apache/thrift/lib/go/thrift"
)

// jwtVariable is where Hive's own client finds its token.
const jwtVariable = "HMS_JWT"

func (c Config) httpHeader() (http.Header, error) {
	header := http.Header{"Content-Type": {"application/x-thrift"}, "Accept": {"application/x-thrift"}}
	for pair := range strings.SplitSeq(c.setting("client.http.additional.headers"), ",") {
		if name, value, ok := strings.Cut(pair, "="); ok {
			header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	switch jwt := strings.TrimSpace(os.Getenv(jwtVariable)); {
	case c.is("client.auth.mode", "jwt") && jwt == "":
		return nil, fmt.Errorf("hive.metastore.client.auth.mode is JWT: put the token in %s", jwtVariable)
	case c.is("client.auth.mode", "jwt"):
		header.Set("Authorization", "Bearer "+jwt)
	case c.wantsKerberos() || c.is("client.auth.mode", "plain"):
		return nil, errors.New("a metastore takes neither Kerberos nor a password over HTTP: set hive.metastore.client.thrift.transport.mode=binary, or log in with a JWT")
	default:
		header.Set("X-Actor-Username", cmp.Or(c.setting("client.plain.username"), c.User))
	}
	return header, nil
}

// overHTTP posts each call on this one socket. Unlike an http.Client it never
// repeats a request, follows a redirect or takes a proxy from the environment.
func (w wire) overHTTP(socket net.Conn, address string) thrift.TTransport {
	in := bufio.NewReader(socket)
	var reply bytes.Buffer
	return newMessages(&reply, func(body []byte) error {
		request := &http.Request{
			Method: http.MethodPost, URL: &url.URL{Host: address, Path: "/" + strings.Trim(w.httpPath, "/")}, Header: w.httpHeader,
			Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body)),
		}
		if err := request.Write(socket); err != nil {
			return err
		}
		response, err := http.ReadResponse(in, request)
		if err != nil {
			return err
		}
		if response.StatusCode != http.StatusOK {
			return loginError{fmt.Errorf("it answers HTTP %d %s for %s: check hive.metastore.client.thrift.http.path, and any token in %s",
				response.StatusCode, http.StatusText(response.StatusCode), request.URL.Path, jwtVariable)}
		}
		reply.Reset()
		_, err = reply.ReadFrom(io.LimitReader(response.Body, thrift.DEFAULT_MAX_MESSAGE_SIZE))
		return err
	})
}
