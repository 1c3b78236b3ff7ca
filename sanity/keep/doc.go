// Package keep tests keep-for, reuse, purge and auto-move with a real control plane. Run it with make test-api.
package keep
