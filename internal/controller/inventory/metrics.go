package inventory

import (
	"context"
	"errors"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"github.com/prometheus/client_golang/prometheus"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/lifecycle"
	"github.com/csi-ordinal/csi-ordinal/internal/model/retention"
	"github.com/csi-ordinal/csi-ordinal/internal/model/schedule"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/model/volumes"
)

// A scrape has gauges of its own, so that no series outlives its object.
type scrape struct {
	all                                                           []prometheus.Collector
	keptVolumes, keptBytes, snapshots, snapshotBytes              *prometheus.GaugeVec
	unprotected, lastSnapshot, scheduleOverdue, scheduleSuspended *prometheus.GaugeVec
}

func newScrape() *scrape {
	s := &scrape{}
	gauge := func(options prometheus.GaugeOpts, labels ...string) *prometheus.GaugeVec {
		options.Subsystem = v1alpha1.MetricSubsystem
		// Prometheus would rename a label "namespace", in favour of the controller's own.
		vector := prometheus.NewGaugeVec(options, append([]string{"target_namespace"}, labels...))
		s.all = append(s.all, vector)
		return vector
	}
	s.keptVolumes = gauge(prometheus.GaugeOpts{Name: "kept_volumes", Help: "Disks that have lost their claim."}, "state")
	s.keptBytes = gauge(prometheus.GaugeOpts{Name: "kept_volume_bytes", Help: "The capacity of the disks that have lost their claim."}, "state")
	s.snapshots = gauge(prometheus.GaugeOpts{Name: "snapshots", Help: "VolumeSnapshots."})
	s.snapshotBytes = gauge(prometheus.GaugeOpts{Name: "snapshot_restore_bytes", Help: "The restore size of the VolumeSnapshots."})
	s.unprotected = gauge(prometheus.GaugeOpts{
		Name: "members_without_snapshot", Help: "A workload's members that have no snapshot to be restored from.",
	}, "target")
	s.lastSnapshot = gauge(prometheus.GaugeOpts{
		Name: "last_snapshot_timestamp_seconds", Help: "The oldest among the newest restorable snapshots of a workload's members.",
	}, "target")
	s.scheduleOverdue = gauge(prometheus.GaugeOpts{
		Name: "schedule_overdue_seconds", Help: "The time since a schedule should have produced its next snapshot, or 0.",
	}, "schedule")
	s.scheduleSuspended = gauge(prometheus.GaugeOpts{Name: "schedule_suspended", Help: "1 while a schedule is suspended."}, "schedule")
	return s
}

// Describe implements [prometheus.Collector].
func (c *collector) Describe(descriptions chan<- *prometheus.Desc) {
	for _, gauge := range newScrape().all {
		gauge.Describe(descriptions)
	}
}

// Collect implements [prometheus.Collector].
func (c *collector) Collect(metrics chan<- prometheus.Metric) {
	if !c.leading.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	s := newScrape()
	if err := errors.Join(c.countKept(ctx, s), c.countSnapshots(ctx, s)); err != nil {
		klog.Background().Error(err, "Some metrics are left out")
	}
	for _, gauge := range s.all {
		gauge.Collect(metrics)
	}
}

// countKept counts the disks that have lost their claim, with or without their PV.
func (c *collector) countKept(ctx context.Context, s *scrape) error {
	pvs, pvsErr := stored[corev1.PersistentVolume](ctx, c.shared)
	records, recordsErr := stored[v1alpha1.VolumeRecord](ctx, c.shared)
	if err := errors.Join(pvsErr, recordsErr); err != nil {
		return err
	}
	count := func(namespace string, state v1alpha1.State, bytes int64) {
		if lifecycle.Unclaimed(state) {
			s.keptVolumes.WithLabelValues(namespace, string(state)).Inc()
			s.keptBytes.WithLabelValues(namespace, string(state)).Add(float64(bytes))
		}
	}
	for _, pv := range pvs {
		if volumes.IsSecond(pv) {
			continue
		}
		objects, namespace := lifecycle.VolumeObjects{PV: pv}, ""
		objects.Note, _ = retention.Read(pv) // one that cannot be read has its own Event
		if objects.Note != nil {
			namespace = objects.Note.Claim.Namespace
		} else if pv.Spec.ClaimRef != nil {
			namespace = pv.Spec.ClaimRef.Namespace
		}
		state := lifecycle.StateOf(objects)
		if objects.KeptForAnotherClaim() {
			state = v1alpha1.Kept
		}
		count(namespace, state, pv.Spec.Capacity.Storage().Value())
	}
	byName := sift.ByName(pvs)
	for _, record := range records {
		if byName[record.Name] == nil && record.Spec.Cluster == c.Cluster && record.Spec.Claim != nil {
			count(record.Spec.Claim.Namespace, record.Status.State, record.Status.CapacityBytes)
		}
	}
	return nil
}

// countSnapshots sets nothing while the snapshots are unknown, since every schedule would then seem overdue.
func (c *collector) countSnapshots(ctx context.Context, s *scrape) error {
	var taken []*snapshotv1.VolumeSnapshot
	var contents []*snapshotv1.VolumeSnapshotContent
	switch {
	case c.watchesSnapshots.Load():
		var takenErr, contentsErr error
		taken, takenErr = stored[snapshotv1.VolumeSnapshot](ctx, c.own)
		contents, contentsErr = stored[snapshotv1.VolumeSnapshotContent](ctx, c.own)
		if err := errors.Join(takenErr, contentsErr); err != nil {
			return err
		}
	case !c.lacksSnapshots.Load():
		return nil
	}
	for _, v := range taken {
		s.snapshots.WithLabelValues(v.Namespace).Inc()
		s.snapshotBytes.WithLabelValues(v.Namespace).Add(float64(snapshots.RestoreBytes(v)))
	}
	index := snapshots.NewIndex(taken, sift.ByName(contents))
	return errors.Join(c.countMembers(ctx, s, index), c.countSchedules(ctx, s, index))
}

func (c *collector) countSchedules(ctx context.Context, s *scrape, index snapshots.Index) error {
	if !c.watchesSchedules.Load() {
		return nil
	}
	var jobs batchv1.CronJobList
	if err := c.own.List(ctx, &jobs); err != nil {
		return err
	}
	for _, one := range schedule.Among(jobs.Items) {
		deadline := one.Deadline(index.NewestOfSeries(one.Namespace, one.Series))
		s.scheduleOverdue.WithLabelValues(one.Namespace, one.Name).Set(max(0, time.Since(deadline).Seconds()))
		suspended := s.scheduleSuspended.WithLabelValues(one.Namespace, one.Name)
		if one.Suspended() {
			suspended.Set(1)
		}
	}
	return nil
}
