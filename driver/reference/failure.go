package reference

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Failure makes the first calls of one method fail with no effect, as a cloud's do while it throttles a caller.
type Failure struct {
	Method string // such as "CreateSnapshot"
	Code   codes.Code
	Calls  int // how many calls fail
}

// ParseFailure reads METHOD=CODE:CALLS, such as CreateSnapshot=PermissionDenied:3.
func ParseFailure(text string) (Failure, error) {
	method, rest, _ := strings.Cut(text, "=")
	codeName, count, _ := strings.Cut(rest, ":")
	calls, err := strconv.Atoi(count)
	if err != nil {
		return Failure{}, fmt.Errorf("%q is not METHOD=CODE:CALLS, such as CreateSnapshot=Unavailable:3", text)
	}
	for code := codes.Canceled; code <= codes.Unauthenticated; code++ {
		if code.String() == codeName {
			return Failure{Method: method, Code: code, Calls: calls}, nil
		}
	}
	return Failure{}, fmt.Errorf("%q is not a gRPC error code, such as Unavailable", codeName)
}

func (f Failure) validate() error {
	methods := slices.Concat(
		csi.Identity_ServiceDesc.Methods, csi.Controller_ServiceDesc.Methods, csi.Node_ServiceDesc.Methods)
	switch {
	case !slices.ContainsFunc(methods, func(m grpc.MethodDesc) bool { return m.MethodName == f.Method }):
		return fmt.Errorf("%q is not a CSI method, such as CreateSnapshot", f.Method)
	case f.Code == codes.OK || f.Calls < 1:
		return fmt.Errorf("the failure of %s needs an error code and at least one call", f.Method)
	}
	return nil
}

// failFirstCalls uses up the failures of each method in their order.
func failFirstCalls(failures []Failure) grpc.UnaryServerInterceptor {
	var mutex sync.Mutex
	left := slices.Clone(failures)
	next := func(method string) error {
		mutex.Lock()
		defer mutex.Unlock()
		i := slices.IndexFunc(left, func(f Failure) bool { return f.Method == method && f.Calls > 0 })
		if i < 0 {
			return nil
		}
		left[i].Calls--
		return status.Errorf(left[i].Code, "%s fails for now, as --fail asks", method)
	}
	return func(ctx context.Context, req any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
		if err := next(path.Base(info.FullMethod)); err != nil {
			return nil, err
		}
		return handler(ctx, req)
	}
}
