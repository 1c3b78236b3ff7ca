package operate

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/capture"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/session"
)

// reporter shows a snapshot's progress in a session.
type reporter struct {
	*session.Session
	*page.Progress
}

// Snapshot takes one VolumeSnapshot of each of target's claims, and returns when all are ready.
func (s Session) Snapshot(ctx context.Context, target string, o capture.Options) error {
	if err := validName(o.Name); err != nil {
		return err
	}
	c, err := s.readMembers(ctx)
	if err != nil {
		return err
	}
	members, err := c.ResolveMembers(target)
	if err != nil {
		return err
	}
	request := capture.Request{Options: o, Series: cluster.ParseTarget(target).String(), Members: members, Claims: c.Claims}
	job, err := capture.Prepare(ctx, s.API, reporter{s.Session, &page.Progress{Out: s.Prose}}, request)
	if err != nil {
		return err
	}
	waiting, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	err = job.Take(ctx, waiting)
	stop()
	if err != nil {
		return err
	}
	s.Suggest(s.ordinal("restore", job.Series, "--from", job.Name), "Snapshot %s of %s is ready. To restore it:", job.Name, job.Series)
	return job.Prune(ctx)
}

func validName(name string) error {
	switch {
	case name == "":
		return nil
	case !policy.InitialSnapshot(name).Named():
		return fmt.Errorf("--name %s is a word that stands for the newest snapshot; choose another", name)
	case len(validation.IsDNS1123Subdomain(name)) > 0 || len(validation.IsValidLabelValue(name)) > 0:
		return fmt.Errorf("--name %q must be at most 63 lower-case letters, digits, dashes and dots, and start and end with a letter or digit", name)
	}
	return nil
}
