package watches

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// OnceServed calls add once the controller can list a kind. A watch of a kind whose CRD or role has not been applied
// would keep the manager from starting, and an upgrade that is half done must not stop the rest of its work.
func OnceServed(mgr manager.Manager, live client.Reader, kind client.ObjectList, add func() error) error {
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		told := ""
		if wait.PollUntilContextCancel(ctx, 5*time.Second, true, func(ctx context.Context) (bool, error) {
			err := live.List(ctx, kind, client.Limit(1))
			if err != nil && err.Error() != told {
				told = err.Error()
				klog.FromContext(ctx).Error(err, "Working without one kind until its CRD and role are applied")
			}
			return err == nil, nil
		}) != nil {
			return nil //nolint:nilerr // the manager is stopping
		}
		return add()
	}))
}
