package wire

import (
	"net"
	"syscall"
)

// setLowWater sets how many bytes must be waiting to wake a reader. Failure costs only speed.
func setLowWater(conn *net.TCPConn, n int) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVLOWAT, n) })
	}
}
