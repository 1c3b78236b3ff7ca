package sidecar

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
)

// prune drops expired records from a ledger file, which has no controller to do it.
func prune(ctx context.Context, l *ledger.Ledger, retention time.Duration) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		records, err := l.Records(ctx)
		for _, record := range records {
			// The record of a named restore is what keeps it from happening twice.
			if expiry, ok := record.Expiry(retention); ok && time.Now().After(expiry) && !policy.InitialSnapshot(record.Restored()).Named() {
				if dropErr := l.DropRecord(ctx, record); !errors.Is(dropErr, ledger.ErrConflict) {
					err = errors.Join(err, dropErr)
				}
			}
		}
		if err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Cannot drop expired records")
		}
	}, min(max(retention, time.Second), time.Hour))
}
