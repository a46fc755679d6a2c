//go:build !linux

package wire

import "net"

// setLowWater does nothing where a read may refuse to return fewer bytes than the mark.
func setLowWater(*net.TCPConn, int) {}
