// The registrar stands in for node-driver-registrar, which is not published as a Go module.
// It takes the same flags, and tells kubelet the name and socket of the driver at --csi-address.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"
	registration "k8s.io/kubelet/pkg/apis/pluginregistration/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/base/endpoint"
)

func main() {
	address := flag.String("csi-address", "/run/csi/socket", "the driver's socket in this container")
	hostSocket := flag.String("kubelet-registration-path", "", "the driver's socket on the node")
	dir := flag.String("plugin-registration-path", "/registration", "kubelet's plugins_registry folder in this container")
	flag.Int("v", 0, "accepted and ignored")
	flag.Parse()
	if err := run(*address, *hostSocket, *dir); err != nil {
		log.Fatal(err)
	}
}

func run(address, hostSocket, dir string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	name, err := driverName(ctx, address)
	if err != nil {
		return err
	}
	socket := filepath.Join(dir, name+"-reg.sock")
	if err := os.Remove(socket); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("remove the old socket: %w", err)
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return fmt.Errorf("listen for kubelet: %w", err)
	}
	ctx, refuse := context.WithCancelCause(ctx)
	defer refuse(nil)
	server := grpc.NewServer()
	registration.RegisterRegistrationServer(server, &plugin{name: name, socket: hostSocket, refuse: refuse})
	context.AfterFunc(ctx, server.Stop)
	if err := server.Serve(listener); err != nil {
		return fmt.Errorf("serve kubelet: %w", err)
	}
	if err := context.Cause(ctx); errors.Is(err, errRefused) {
		return err
	}
	return nil
}

// driverName waits until the driver answers.
func driverName(ctx context.Context, address string) (string, error) {
	socket, err := endpoint.Parse(address)
	if err != nil {
		return "", err
	}
	retry := backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.6, MaxDelay: time.Second}
	conn, err := grpc.NewClient("unix:"+socket, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: retry, MinConnectTimeout: 20 * time.Second}))
	if err != nil {
		return "", fmt.Errorf("connect to %q: %w", address, err)
	}
	defer conn.Close()
	info, err := csi.NewIdentityClient(conn).GetPluginInfo(ctx, &csi.GetPluginInfoRequest{}, grpc.WaitForReady(true))
	if err != nil {
		return "", fmt.Errorf("ask %q for its name: %w", address, err)
	}
	return info.GetName(), nil
}
