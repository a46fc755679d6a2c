package main

import (
	"net"
	"time"
)

const (
	oneWay    = 10 * time.Millisecond
	chunkSize = 64 << 10
	inFlight  = 512 // reads, which is enough not to limit the throughput
)

// delayingProxy passes loopback connections on to the server, with each byte held back for oneWay.
func delayingProxy(server string) (addr string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", server)
			if err != nil {
				near.Close()
				continue
			}
			go delay(near, far)
			go delay(far, near)
		}
	}()
	return listener.Addr().String(), func() { listener.Close() }, nil
}

func delay(from, to net.Conn) {
	type chunk struct {
		data []byte
		due  time.Time
	}
	chunks := make(chan chunk, inFlight)
	go func() {
		defer close(chunks)
		var buffer []byte
		for {
			if len(buffer) < chunkSize/4 {
				buffer = make([]byte, chunkSize)
			}
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			chunks <- chunk{buffer[:n], time.Now().Add(oneWay)}
			buffer = buffer[n:]
		}
	}()
	defer to.Close()
	for c := range chunks {
		time.Sleep(time.Until(c.due))
		if _, err := to.Write(c.data); err != nil {
			from.Close() // which ends the reader, and so this loop
		}
	}
}
