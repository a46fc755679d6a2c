//go:build cluster

package testenv

const cluster = true
