// Package sanity proves the proxy from outside, with real processes and through their sockets.
// Its tests run csi-sanity on a driver bare and wrapped, and compare the two.
package sanity
