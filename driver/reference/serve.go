package reference

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/csi-ordinal/csi-ordinal/internal/base/endpoint"
)

// Serve runs the driver until ctx ends and its running calls have finished. It listens only once
// it is ready, and leaves what it has mounted in place.
func Serve(ctx context.Context, config Config) error {
	config.Name = cmp.Or(config.Name, DefaultName)
	socket, err := endpoint.Parse(config.Endpoint)
	if err != nil {
		return fmt.Errorf("read endpoint: %w", err)
	}
	if err := config.validate(); err != nil {
		return err
	}
	store, err := openStore(config.Root)
	if err != nil {
		return fmt.Errorf("open root folder: %w", err)
	}
	mounts, err := openMounts(ctx, store, config)
	if err != nil {
		return err
	}
	var interceptors []grpc.UnaryServerInterceptor
	if config.CallLog != "" {
		file, err := os.OpenFile(config.CallLog, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
		if err != nil {
			return fmt.Errorf("open call log: %w", err)
		}
		defer file.Close()
		interceptors = append(interceptors, logCalls(file, config))
	}
	if len(config.Failures) > 0 {
		interceptors = append(interceptors, failFirstCalls(config.Failures))
	}
	server := grpc.NewServer(grpc.ChainUnaryInterceptor(append(interceptors, chooseCodes)...))
	csi.RegisterIdentityServer(server, &identity{config: config})
	csi.RegisterControllerServer(server, &controller{config: config, store: store})
	csi.RegisterNodeServer(server, &node{config: config, store: store, mounts: mounts})

	listener, err := listen(ctx, socket)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, server.GracefulStop)()
	if err := server.Serve(listener); err != nil && !errors.Is(err, grpc.ErrServerStopped) {
		return fmt.Errorf("serve on %q: %w", socket, err)
	}
	return nil
}

// listen replaces a socket that an earlier process left, but no other kind of file.
func listen(ctx context.Context, socket string) (net.Listener, error) {
	if info, err := os.Lstat(socket); err == nil && info.Mode().Type() == fs.ModeSocket {
		if err := os.Remove(socket); err != nil {
			return nil, fmt.Errorf("remove old socket: %w", err)
		}
	}
	return new(net.ListenConfig).Listen(ctx, "unix", socket)
}

// chooseCodes gives a gRPC code to the errors that have none.
func chooseCodes(ctx context.Context, req any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	reply, err := handler(ctx, req)
	if _, chosen := status.FromError(err); chosen {
		return reply, err
	}
	switch {
	case errors.Is(err, errNotFound):
		return nil, status.Error(codes.NotFound, err.Error())
	case ctx.Err() != nil:
		return nil, status.FromContextError(ctx.Err()).Err()
	}
	return nil, status.Error(codes.Internal, err.Error())
}

func missing(field string) error {
	return status.Errorf(codes.InvalidArgument, "%s is missing", field)
}
