package wire

import (
	"iter"

	"github.com/container-storage-interface/spec/lib/go/csi"
)

// Methods yields the full name of each method of the CSI specification, and whether it is unary.
func Methods() iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		services := csi.File_csi_proto.Services()
		for i := range services.Len() {
			service := services.Get(i)
			for j := range service.Methods().Len() {
				method := service.Methods().Get(j)
				if !yield("/"+string(service.FullName())+"/"+string(method.Name()), !method.IsStreamingClient() && !method.IsStreamingServer()) {
					return
				}
			}
		}
	}
}
