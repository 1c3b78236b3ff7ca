package moverapi

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
)

// KeySize is the length of a swap's key, which is the seed of an Ed25519 key pair.
const KeySize = ed25519.SeedSize

// TLS returns the settings for either end of a connection. Each end proves that it has key, and nothing else counts:
// no name, since pods have only addresses, and no date, since nodes' clocks differ.
func TLS(key []byte) (*tls.Config, error) {
	if len(key) != KeySize {
		return nil, fmt.Errorf("the key has %d bytes, and must have %d", len(key), KeySize)
	}
	private := ed25519.NewKeyFromSeed(key)
	public, _ := private.Public().(ed25519.PublicKey)
	certificate, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, private)
	if err != nil {
		return nil, fmt.Errorf("make a certificate: %w", err)
	}
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		Certificates:           []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}},
		ClientAuth:             tls.RequireAnyClientCert,
		SessionTicketsDisabled: true,
		InsecureSkipVerify:     true, // VerifyConnection takes the place of the usual checks
		VerifyConnection: func(state tls.ConnectionState) error {
			if len(state.PeerCertificates) == 0 || !public.Equal(state.PeerCertificates[0].PublicKey) {
				return errors.New("the other end does not have this swap's key")
			}
			return nil
		},
	}, nil
}
