//go:build api

package operate_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/hook"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/ops/capture"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/session"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/localexec"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// A hookedRun takes the snapshot "safe" of sts/db. No kubelet serves pods/exec here, so its hooks run on this machine.
type hookedRun struct {
	scene
	dir  string
	hook hook.Hook
	// cutsBeforeReady is the flag of that name.
	cutsBeforeReady []string
	// calls are what happens to the run's requests.
	calls interceptor.Funcs
}

func (s scene) hooked() *hookedRun {
	const logged = `echo "+$HOSTNAME" >>log; echo quiet; cat; echo "-$HOSTNAME" >>log`
	return &hookedRun{scene: s, dir: s.t.TempDir(), hook: hook.Hook{Command: logged, Timeout: time.Minute}}
}

func (r *hookedRun) take() error {
	ctx := r.t.Context()
	streams := genericiooptions.IOStreams{Out: io.Discard, ErrOut: io.Discard}
	user, err := session.Connect(r.cluster.Config, session.Invocation{IOStreams: streams})
	if err != nil {
		return err
	}
	c := &cluster.Cluster{Namespace: r.Namespace}
	c.Read(ctx, user.API, cluster.Sets, cluster.Claims)
	members, err := c.ResolveMembers("sts/db")
	if err != nil {
		return err
	}
	reporter := struct {
		*session.Session
		*page.Progress
	}{user, &page.Progress{Out: io.Discard}}
	job, err := capture.Prepare(ctx, ctx, interceptor.NewClient(user.API, r.calls), reporter, capture.Request{
		Options: capture.Options{Name: "safe", DriverErrorWait: time.Hour, CutsBeforeReady: r.cutsBeforeReady},
		Series:  "sts/db", Members: members, Claims: c.Claims, Hook: r.hook, Exec: (&localexec.Container{Dir: r.dir}).Exec,
	})
	if err != nil {
		return err
	}
	return job.Take(ctx, ctx)
}

func (r *hookedRun) fails(phrase string) {
	r.t.Helper()
	if err := r.take(); err == nil || !strings.Contains(err.Error(), phrase) {
		r.t.Fatalf("got %v, want %q", err, phrase)
	}
}

// log has +POD for each hook that was taken, and -POD for each that was released.
func (r *hookedRun) log() string {
	log, _ := os.ReadFile(filepath.Join(r.dir, "log")) // no hook may have run
	return strings.Join(strings.Fields(string(log)), " ")
}

// diesAfter lets the run confirm so many parts, and then write nothing more, as if it had been killed.
func (r *hookedRun) diesAfter(confirmed int32) {
	var patches atomic.Int32
	dead := apierrors.NewUnauthorized("killed")
	r.calls.Delete = func(context.Context, client.WithWatch, client.Object, ...client.DeleteOption) error { return dead }
	r.calls.Patch = func(ctx context.Context, c client.WithWatch, o client.Object, p client.Patch, options ...client.PatchOption) error {
		if o.GetUID() != "" && patches.Add(1) > confirmed {
			return dead
		}
		return c.Patch(ctx, o, p, options...)
	}
	r.fails("parts of it are left")
}

// quiescence has each part's QuiescedAnnotation, or says that the part is unconfirmed.
func (s scene) quiescence() []string {
	return sift.Map(s.parts(), func(v snapshotv1.VolumeSnapshot) string {
		if snapshots.Unconfirmed(&v) {
			return "unconfirmed"
		}
		return v.Annotations[v1alpha1.QuiescedAnnotation]
	})
}

var cutsFirst = fakenode.Driver{Profile: "cuts-before-ready=true"}

func TestMembersAreHeldInTurnAndOnlyUntilTheCut(t *testing.T) {
	t.Parallel()
	s := sceneOn(t, shared, cutsFirst, 2, "data", "wal")
	r, upload, taken := s.hooked(), s.Hold(fakenode.Snapshotting), make(chan error)
	go func() { taken <- r.take() }()
	rig.Eventually(t, func() error { return rig.Is("hooks", r.log(), "+db-0 -db-0 +db-1 -db-1") })
	upload()
	rig.OK(t, <-taken)
	same(t, "quiesced", s.quiescence(), []string{"member", "member", "member", "member"})
	same(t, "labels", s.parts()[0].Labels, map[string]string{
		v1alpha1.SnapshotLabel: "safe", v1alpha1.SetLabel: "db", v1alpha1.TemplateLabel: "data", v1alpha1.OrdinalLabel: "0",
	})
	s.ordinal("restore", "sts/db", "--from", "latest", "--dry-run").succeeds("wal-db-1-safe", "!--allow-skew")
}

func TestUnknownDriversCreationTimeIsNoCutUnlessItsClassIsVouchedFor(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	upload, taken := s.Hold(fakenode.Snapshotting), make(chan error)
	doubting := s.hooked()
	doubting.hook.Timeout, doubting.cutsBeforeReady = 10*time.Second, []string{"another"}
	go func() { taken <- doubting.take() }()
	rig.Eventually(t, func() error { return rig.Is("hooks", doubting.log(), "+db-0 -db-0") })
	rig.Eventually(t, func() error { return rig.Is("parts", s.kubectl("get", "volumesnapshots", "-o", "name"), "") })
	if err := <-taken; err == nil || !strings.Contains(err.Error(), "give --cuts-before-ready="+s.Namespace) {
		t.Fatalf("got %v, want the flag that vouches for the class", err)
	}

	trusting := s.hooked()
	trusting.cutsBeforeReady = []string{s.Namespace}
	go func() { taken <- trusting.take() }()
	rig.Eventually(t, func() error { return rig.Is("hooks", trusting.log(), "+db-0 -db-0") })
	upload()
	rig.OK(t, <-taken)
}

func TestTogetherHoldsAllBeforeAnyIsCut(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2, "data")
	r := s.hooked()
	r.hook.Together = true
	r.calls.Create = func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.CreateOption) error {
		if log := r.log(); len(options) == 0 && log != "+db-0 +db-1" && log != "+db-1 +db-0" {
			t.Errorf("%s is created when the hooks are %q", o.GetName(), log)
		}
		return c.Create(ctx, o, options...)
	}
	rig.OK(t, r.take())
	same(t, "quiesced", s.quiescence(), []string{"together", "together"})
}

func TestOneFailedHookLeavesNoPartOfAnyMember(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2, "data")
	r := s.hooked()
	r.hook.Command += `; [ "$HOSTNAME" = db-0 ]`
	r.fails("pod db-1 ended with status 1")
	same(t, "parts", len(s.parts()), 0)
}

func TestDriverThatFailsUnderAHookIsQuotedAndItsCutNotBelieved(t *testing.T) {
	t.Parallel()
	s := sceneOn(t, shared, cutsFirst, 1, "data")
	s.Hold(fakenode.Snapshotting)
	failsWith := func(code string, timeout time.Duration) *hookedRun {
		r := s.hooked()
		r.hook.Timeout = timeout
		r.calls.List = func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
			err := c.List(ctx, list, options...)
			if parts, is := list.(*snapshotv1.VolumeSnapshotList); is && len(parts.Items) > 0 && parts.Items[0].Status != nil {
				parts.Items[0].Status.Error = &snapshotv1.VolumeSnapshotError{Message: new("rpc error: code = " + code + " desc = no luck")}
			}
			return err
		}
		return r
	}
	failsWith("PermissionDenied", time.Hour).fails("failed: rpc error: code = PermissionDenied")
	rig.Eventually(t, func() error { return rig.Is("parts", s.kubectl("get", "volumesnapshots", "-o", "name"), "") })
	failsWith("DeadlineExceeded", 5*time.Second).fails("had to be ready: rpc error: code = DeadlineExceeded")
}

func TestPodThatStartsDuringTheCutVoidsIt(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	var member corev1.Pod
	rig.OK(t, s.API.Get(t.Context(), client.ObjectKey{Namespace: s.Namespace, Name: "db-0"}, &member))
	r := s.hooked()
	r.calls.Create = func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.CreateOption) error {
		if len(options) == 0 {
			second := &corev1.Pod{Spec: member.Spec}
			second.Namespace, second.Name = s.Namespace, "second"
			s.Create(second)
		}
		return c.Create(ctx, o, options...)
	}
	r.fails("pod second was started meanwhile")
	same(t, "parts", len(s.parts()), 0)
}

func TestPartsOfAKilledRunAreNoSnapshotAndGoLater(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	s.hooked().diesAfter(0)
	s.ordinal("restore", "db-0", "--from", "safe", "--dry-run").fails(`"safe" is unconfirmed`)
	s.ordinal("restore", "db-0", "--from", "latest", "--dry-run").fails("may have been cut after its hook had ended")
	// A released proxy knows only these two labels.
	same(t, "named", s.kubectl("get", "volumesnapshots", "-o", "name", "-l", v1alpha1.SnapshotLabel), "")
	same(t, "fit for latest", s.kubectl("get", "volumesnapshots", "-o", "name", "-l", "!"+v1alpha1.SwapLabel), "")

	s.ordinal("snapshot", "sts/db", "--name", "soon", "--retain", "1").succeeds("its command may still be running")
	same(t, "parts", s.quiescence(), []string{"unconfirmed", ""})
	s.kubectl("annotate", "volumesnapshot/data-db-0-safe", "--overwrite", v1alpha1.ConfirmWithinAnnotation+"=0s")
	s.ordinal("snapshot", "sts/db", "--name", "later").succeeds("Deleted VolumeSnapshot data-db-0-safe")
	same(t, "snapshots", s.snapshotNames(), []string{"later", "soon"})
}

func TestNameOfAnUnconfirmedSnapshotIsRefusedUntilThatIsDeleted(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	s.hooked().diesAfter(0)
	s.paste(s.ordinal("snapshot", "sts/db", "--name", "safe").fails("has an unconfirmed snapshot"), "").succeeds()
	s.ordinal("snapshot", "sts/db", "--name", "safe").succeeds()
}

func TestRunThatIsKilledBetweenTwoConfirmationsIsFinishedByTheNext(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2, "data")
	s.ordinal("snapshot", "sts/db", "--name", "old").succeeds()
	s.hooked().diesAfter(1)
	s.ordinal("restore", "sts/db", "--from", "safe", "--dry-run").fails(`"safe" is unconfirmed`)
	s.ordinal("restore", "sts/db", "--from", "latest", "--dry-run").succeeds("data-db-0-old", "data-db-1-old")
	s.ordinal("snapshot", "db-0", "--name", "next").succeeds("Confirmed VolumeSnapshot data-db-1-safe")
	s.ordinal("restore", "sts/db", "--from", "safe", "--dry-run").succeeds()
}

func TestAnnotatedHookIsNeverLeftOutUnasked(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	s.kubectl("annotate", "sts/db", v1alpha1.HookAnnotation+"=hunter2", v1alpha1.SnapshotPrefix+"hook-timout=5s")
	s.ordinal("snapshot", "db-0").fails("hook-timout", "--no-hook", "!hunter2")
	s.kubectl("annotate", "sts/db", v1alpha1.SnapshotPrefix+"hook-timout-")
	const kinds = "statefulsets,persistentvolumeclaims,pods,volumesnapshots"
	s.as("no-patch", "list,create,delete", kinds).ordinal("snapshot", "db-0").fails("a hook needs the rights", "!Holding")
	s.as("no-exec", "list,create,patch,delete", kinds).ordinal("snapshot", "db-0").fails("did not start", "pods/exec", "!hunter2")
	same(t, "parts", len(s.parts()), 0)
	s.ordinal("snapshot", "db-0", "--name", "a", "--no-hook").succeeds()

	s.kubectl("scale", "sts/db", "--replicas=0")
	rig.Eventually(t, func() error { return rig.Is("pods", s.kubectl("get", "pods", "-o", "name"), "") })
	s.ordinal("snapshot", "db-0", "--name", "b").succeeds("no pod needs the hook")
	same(t, "quiesced", s.quiescence(), []string{"", "member"})
}
