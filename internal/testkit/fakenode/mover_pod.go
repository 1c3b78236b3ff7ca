package fakenode

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
)

// isMover is true for each of a swap's own pods, an idle one too.
func isMover(pod *corev1.Pod) bool { return pod.Labels[v1alpha1.MoverLabel] != "" }

// KillMover is kill -9 for the program in one of a swap's pods. Kubelet reports that a moment later.
func (b *backend) KillMover(pod types.UID) {
	b.mu.Lock()
	b.killed[pod] = true
	b.mu.Unlock()
	b.unmount(pod)
}

func (b *backend) wasKilled(pod types.UID) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.killed[pod]
}

func (w *World) reportKilled(ctx context.Context, pod *corev1.Pod) error {
	w.unmount(pod.UID)
	w.detachSoon(pod.UID)
	end := &corev1.ContainerStateTerminated{Reason: "Error", ExitCode: 137, FinishedAt: metav1.Now()}
	return w.report(ctx, pod, corev1.PodFailed, corev1.ContainerState{Terminated: end})
}

// startMover runs the program of a swap's pod. volumes has the ID behind each of the pod's claims.
func (w *World) startMover(ctx context.Context, pod *corev1.Pod, volumes map[string]string) (*mover, error) {
	m := &mover{backend: w.backend, pod: pod.UID, sources: map[string]string{}, targets: map[string]string{}, stop: func() {}}
	for _, arg := range pod.Spec.Containers[0].Args {
		flag, value, _ := strings.Cut(arg, "=")
		name, path, _ := strings.Cut(value, "=")
		if side := map[string]map[string]string{"--source": m.sources, "--target": m.targets}[flag]; side != nil {
			claim := volumeAt(pod, path).PersistentVolumeClaim
			if claim == nil || claim.ReadOnly != (flag == "--source") {
				return nil, fmt.Errorf("%s needs a claim at that path, read-only for a source and writable for a target", arg)
			}
			side[name] = volumes[claim.ClaimName]
		}
	}
	i := slices.IndexFunc(pod.Spec.Containers[0].Args, func(arg string) bool { return strings.HasPrefix(arg, "--key=") })
	if i < 0 {
		return m, nil
	}
	config, err := w.readKey(ctx, pod, strings.TrimPrefix(pod.Spec.Containers[0].Args[i], "--key="))
	if err != nil {
		return nil, err
	}
	listener, err := listenAsPod()
	if err != nil {
		return nil, err
	}
	routes := http.NewServeMux()
	routes.Handle("PUT "+moverapi.JobPath, m)
	server := &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	m.address, m.stop = listener.Addr().String(), func() { _ = server.Close() }
	context.AfterFunc(w.t.Context(), m.stop)
	go func() { _ = server.Serve(tls.NewListener(listener, config)) }() // it ends with stop
	return m, nil
}

// volumeAt is what pod's container has at path, or the zero value.
func volumeAt(pod *corev1.Pod, path string) corev1.VolumeSource {
	names := map[string]string{}
	for _, mounted := range pod.Spec.Containers[0].VolumeMounts {
		names[mounted.MountPath] = mounted.Name
	}
	for _, device := range pod.Spec.Containers[0].VolumeDevices {
		names[device.DevicePath] = device.Name
	}
	for _, volume := range pod.Spec.Volumes {
		if volume.Name == names[path] {
			return volume.VolumeSource
		}
	}
	return corev1.VolumeSource{}
}

func (w *World) readKey(ctx context.Context, pod *corev1.Pod, file string) (*tls.Config, error) {
	cut := strings.LastIndex(file, "/")
	source, secret := volumeAt(pod, file[:max(cut, 0)]).Secret, &corev1.Secret{}
	if source == nil {
		return nil, fmt.Errorf("no Secret is mounted for the key %q", file)
	}
	if err := w.API.Get(ctx, w.key(source.SecretName), secret); err != nil {
		return nil, err
	}
	return moverapi.TLS(secret.Data[file[cut+1:]])
}

// listenAsPod takes the movers' port on a loopback address where no other pod has it, in any test process.
func listenAsPod() (listener net.Listener, err error) {
	for range 10 {
		listener, err = net.Listen("tcp", fmt.Sprintf("127.%d.%d.%d:%d", 1+rand.IntN(254), rand.IntN(256), 1+rand.IntN(254), moverapi.Port))
		if !errors.Is(err, syscall.EADDRINUSE) {
			break
		}
	}
	return listener, err
}

// podIP is empty for a pod that does not listen.
func (b *backend) podIP(pod types.UID) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	m := b.mounts[pod]
	if m == nil || m.mover == nil {
		return ""
	}
	ip, _, _ := strings.Cut(m.mover.address, ":")
	return ip
}
