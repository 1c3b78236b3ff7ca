// Package mover is the program that copies volumes where a snapshot cannot.
package mover

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/klog/v2"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
)

// Program is ordinal-mover. The zero value is ready for Register.
type Program struct {
	// Listener, if it is set, takes the place of --listen. Run closes it.
	Listener net.Listener

	keyFile, listen  string
	idle             bool
	sources, targets volumes
}

// Register adds the mover's flags.
func (p *Program) Register(flags *flag.FlagSet) {
	p.sources, p.targets = volumes{}, volumes{}
	flags.StringVar(&p.keyFile, "key", "", "The `file` with the swap's key, 32 raw bytes.")
	flags.StringVar(&p.listen, "listen", fmt.Sprintf(":%d", moverapi.Port), "The `address` for the controller and the other mover.")
	flags.Func("source", "A volume to copy from, as `NAME=PATH`. PATH is a folder or a block device. Can be repeated.", p.sources.add)
	flags.Func("target", "A volume to copy the source of the same name to, as `NAME=PATH`. Can be repeated.", p.targets.add)
	flags.BoolVar(&p.idle, "idle", false, "Do nothing until SIGTERM. A pod that runs this proves that its volumes can be mounted.")
}

// Run serves until ctx ends.
func (p *Program) Run(ctx context.Context) error {
	listener := p.Listener
	if listener != nil {
		defer listener.Close()
	}
	switch {
	case p.idle && (p.keyFile != "" || len(p.sources)+len(p.targets) > 0):
		return errors.New("--idle cannot be used with --key, --source or --target")
	case p.idle:
		<-ctx.Done()
		return nil
	case p.keyFile == "":
		return errors.New("--key is required; see --help")
	}
	if err := errors.Join(p.sources.check("source"), p.targets.check("target")); err != nil {
		return err
	}
	key, err := os.ReadFile(p.keyFile)
	if err != nil {
		return fmt.Errorf("read the key: %w", err)
	}
	config, err := moverapi.TLS(key)
	if err != nil {
		return err
	}
	if listener == nil {
		if listener, err = net.Listen("tcp", p.listen); err != nil {
			return err
		}
	}
	klog.InfoS("Waiting for jobs", "address", listener.Addr().String(), "sources", len(p.sources), "targets", len(p.targets))
	return serve(ctx, listener, config, p.sources, p.targets)
}

// volumes has the path of each volume by its name.
type volumes map[string]string

func (v volumes) add(text string) (err error) {
	name, path, _ := strings.Cut(text, "=")
	switch {
	case name == "" || path == "":
		return errors.New("must be NAME=PATH")
	case v[name] != "":
		return fmt.Errorf("%q is named twice", name)
	}
	v[name], err = filepath.Abs(path)
	return err
}

func (v volumes) check(role string) error {
	for name, path := range v {
		info, err := os.Stat(path)
		if err != nil {
			return fmt.Errorf("find %s %q: %w", role, name, err)
		}
		if kind := info.Mode().Type(); kind != 0 && kind != fs.ModeDir && kind != fs.ModeDevice {
			return fmt.Errorf("%s %q at %q is neither a folder nor a block device", role, name, path)
		}
	}
	return nil
}
