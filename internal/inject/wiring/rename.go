package wiring

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/csi-ordinal/csi-ordinal/internal/base/endpoint"
)

// RenamedSocket is the file name that Rename gives to the driver's socket.
func RenamedSocket(name string) string { return "ordinal-" + name }

// maxMentions bounds the work of rename, which reads the command line again for each mention.
const maxMentions = 32

// rename tries each mention of the socket's file name, and keeps the changes that move a path off
// the socket. So it follows variables, keeps every spelling, and leaves namesakes in other volumes.
func (w *Wiring) rename() (*Container, error) {
	name := path.Base(w.Socket.Path)
	c := *w.Driver
	c.Command, c.Args, c.Env = slices.Clone(c.Command), slices.Clone(c.Args), slices.Clone(c.Env)
	left := len(w.pod.naming(c, w.Socket))
	if left == 0 {
		return nil, fmt.Errorf("container %q does not spell out its socket's path", c.Name)
	}
	tries := 0
	for _, text := range c.Strings() {
		if strings.Contains(*text, RenamedSocket(name)) {
			return nil, fmt.Errorf("container %q already uses the name %q", c.Name, RenamedSocket(name))
		}
		for end := len(*text); tries < maxMentions; tries++ {
			was := *text
			if end = strings.LastIndex(was[:end], name); end < 0 {
				break
			}
			*text = was[:end] + RenamedSocket(name) + was[end+len(name):]
			if now := len(w.pod.naming(c, w.Socket)); now < left && (end == 0 || strings.ContainsRune("/=", rune(was[end-1]))) {
				left = now
			} else {
				*text = was
			}
		}
	}
	if left > 0 {
		return nil, errors.New("the socket's file name is not written in one piece")
	}
	for _, file := range c.commandLine().paths() {
		if _, err := endpoint.Parse(file); err != nil && path.Base(file) == RenamedSocket(name) {
			return nil, fmt.Errorf("the path %q would be too long for a socket", file)
		}
	}
	return &c, nil
}

// Strings returns the container's command, args and variables' values, in that order.
func (c *Container) Strings() []*string {
	var all []*string
	for i := range c.Command {
		all = append(all, &c.Command[i])
	}
	for i := range c.Args {
		all = append(all, &c.Args[i])
	}
	for i := range c.Env {
		all = append(all, &c.Env[i].Value)
	}
	return all
}
