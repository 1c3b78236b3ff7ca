package inspect

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/model/schedule"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/cluster"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/schedules"
)

type scheduleState string

const (
	scheduleActive    scheduleState = "Active"
	scheduleSuspended scheduleState = "Suspended"
	scheduleOverdue   scheduleState = "Overdue"
	scheduleUnknown   scheduleState = "Unknown"
)

type scheduleItem struct {
	Namespace    string        `json:"namespace"`
	Name         string        `json:"name"`
	Target       string        `json:"target"`
	Cron         string        `json:"cron"`
	TimeZone     string        `json:"timeZone"`
	Retain       string        `json:"retain,omitempty"`
	State        scheduleState `json:"state"`
	LastSnapshot metav1.Time   `json:"lastSnapshot,omitzero"`
}

// listSchedules does not look the target up, since a schedule may have outlived it.
func (s Session) listSchedules(ctx context.Context, namespace string, targets []string) error {
	all, err := schedules.List(ctx, s.API, namespace)
	if err != nil {
		return err
	}
	c := &view{Cluster: cluster.Cluster{Namespace: namespace}}
	c.Read(ctx, s.API, cluster.Snapshots, cluster.Contents)
	if len(targets) > 0 {
		c.narrowed = true
		all = sift.Only(all, func(one schedule.Schedule) bool { return one.Target == cluster.ParseTarget(targets[0]).String() })
	}
	index := c.snapshotIndex()
	var items []scheduleItem
	var rows [][]string
	for _, one := range all {
		newest := index.NewestOfSeries(one.Namespace, one.Series)
		item := scheduleItem{
			Namespace: one.Namespace, Name: one.Name, Target: one.Target, Cron: one.Spec.Schedule, TimeZone: one.Zone(),
			Retain: one.Retain, State: scheduleActive, LastSnapshot: metav1.NewTime(newest),
		}
		switch {
		case one.Suspended():
			item.State = scheduleSuspended
		case !c.knowsSnapshots():
			item.State = scheduleUnknown
		case time.Now().After(one.Deadline(newest)):
			item.State = scheduleOverdue
		}
		items = append(items, item)
		rows = append(rows, []string{
			item.Namespace, item.Name, item.Target, item.Cron, item.TimeZone, item.Retain, string(item.State), c.snapshotAge(newest),
		})
	}
	header := []string{"NAMESPACE", "NAME", "TARGET", "CRON", "TIME ZONE", "RETAIN", "STATE", "LAST SNAPSHOT"}
	return show(s, c, items, s.table(c, "schedules", header, rows))
}
