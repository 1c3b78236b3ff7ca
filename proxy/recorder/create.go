package recorder

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/status"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/kube"
	"github.com/csi-ordinal/csi-ordinal/internal/ledger"
	"github.com/csi-ordinal/csi-ordinal/internal/model/creation"
	"github.com/csi-ordinal/csi-ordinal/internal/model/placement"
	"github.com/csi-ordinal/csi-ordinal/internal/model/snapshots"
	"github.com/csi-ordinal/csi-ordinal/internal/sidecar/provision"
)

// create writes the record before the request goes on, and the outcome before the reply goes back.
func (r recorder) create(ctx context.Context, request *csi.CreateVolumeRequest,
	forward func(context.Context, *csi.CreateVolumeRequest) (*csi.CreateVolumeResponse, error),
) (*csi.CreateVolumeResponse, error) {
	if provision.Malformed(request) {
		return forward(ctx, request)
	}
	r.env.FirstCreate() // even if this call gets no further
	name, step := ledger.RecordName(request.GetName()), fmt.Sprintf("record volume %q", request.GetName())
	subject, err := r.begin(ctx, name, request)
	if _, refused := errors.AsType[*provision.RefusedError](err); refused {
		return nil, err
	} else if err != nil {
		return nil, r.env.Report.Unreachable(ctx, kube.AboutClaim(subject.Claim), step, err)
	}

	reply, outcome := forward(ctx, request)

	ctx, cancel := r.env.Afterwards(ctx)
	defer cancel()
	_, err = r.env.Ledger.EditRecord(ctx, name, func(record *v1alpha1.VolumeRecord) error {
		switch decision := record.Spec.Decision; {
		case outcome != nil:
			noteFailure(record, outcome)
		case decision != nil && decision.SourceIgnored:
			// Another call has meanwhile told the user to delete this volume.
			return provision.Refusal(creation.Unconfirmed(decision.Source, record.Status.VolumeID))
		case reply.GetVolume().GetVolumeId() != "":
			record.Spec.Driver = r.env.DriverName
			r.noteVolume(record, reply.GetVolume(), ownSource(request, subject))
		}
		return nil
	})
	if _, refused := errors.AsType[*provision.RefusedError](err); refused {
		return nil, err
	}
	if err != nil && outcome == nil {
		// On Unavailable the provisioner asks again, even for a deleted claim, and gets the same volume.
		return nil, r.env.Report.Unreachable(ctx, kube.AboutClaim(subject.Claim), step, err)
	}
	return reply, outcome
}

func (r recorder) begin(ctx context.Context, name string, request *csi.CreateVolumeRequest) (creation.Subject, error) {
	ctx, cancel := r.env.Step(ctx)
	defer cancel()
	subject, err := provision.Identify(ctx, r.env.Objects, request)
	if err != nil {
		return subject, err
	}
	_, err = r.env.Ledger.EditRecord(ctx, name, func(record *v1alpha1.VolumeRecord) error {
		if record.Status.State == v1alpha1.Deleted {
			reopen(record, subject)
		} else if record.Spec.Driver != "" && record.Spec.Driver != r.env.DriverName {
			return provision.Refusal(fmt.Errorf("the name %q already belongs to a volume of driver %q; use another", request.GetName(), record.Spec.Driver))
		}
		record.Spec.Driver = r.env.DriverName
		if claim := subject.Claim; claim != nil && record.Spec.Claim == nil {
			record.Spec.Claim = new(v1alpha1.ClaimFor(claim))
		}
		if slot := subject.Slot(); slot != nil && (record.Spec.Member == nil || record.Spec.Decision == nil) {
			record.Spec.Member = slot.Stored()
		}
		if record.Status.State == "" {
			record.Status.State = v1alpha1.Creating
			record.Note(time.Now(), "Requested", requestedFor(record, subject))
		}
		return nil
	})
	return subject, err
}

// reopen readies the record of a deleted volume for a new one of the same name. The provisioner
// deletes a volume that it finds too small and asks again; that is still the same claim's retry.
func reopen(record *v1alpha1.VolumeRecord, subject creation.Subject) {
	was := record.Spec.Claim
	if was == nil || was.UID == "" || subject.Claim == nil || subject.Claim.UID != was.UID {
		record.Spec = v1alpha1.RecordSpec{Cluster: record.Spec.Cluster}
	} else if record.Spec.Decision != nil {
		record.Spec.Decision.Attempts, record.Spec.Decision.SourceIgnored = 0, false
	}
	record.Status = v1alpha1.RecordStatus{Timeline: record.Status.Timeline}
}

func requestedFor(record *v1alpha1.VolumeRecord, subject creation.Subject) string {
	claim, member := record.Spec.Claim, record.Spec.Member
	switch {
	case claim == nil:
		return "for no known claim"
	case member != nil:
		return fmt.Sprintf("for claim %s/%s of member %s", claim.Namespace, claim.Name, member.Name)
	case len(subject.Slots) > 1:
		return fmt.Sprintf("for claim %s/%s, whose name fits %d StatefulSets", claim.Namespace, claim.Name, len(subject.Slots))
	}
	return fmt.Sprintf("for claim %s/%s", claim.Namespace, claim.Name)
}

// noteFailure stores only the code of a driver's error: its text may quote a secret.
func noteFailure(record *v1alpha1.VolumeRecord, outcome error) {
	if record.Status.State != v1alpha1.Creating && record.Status.State != v1alpha1.Refused {
		return
	}
	if refusal, ok := errors.AsType[*provision.RefusedError](outcome); ok {
		record.Status.State = v1alpha1.Refused
		record.Note(time.Now(), "Refused", refusal.Error())
		return
	}
	record.Note(time.Now(), "Failed", "CreateVolume ended with "+status.Code(outcome).String())
}

func (r recorder) noteVolume(record *v1alpha1.VolumeRecord, volume *csi.Volume, own *v1alpha1.Source) {
	s := &record.Status
	if s.State == v1alpha1.Created && s.VolumeID == volume.GetVolumeId() {
		return // some drivers leave the topology out of a repeated reply
	}
	s.State, s.Deleted, s.VolumeID, s.CapacityBytes = v1alpha1.Created, nil, volume.GetVolumeId(), volume.GetCapacityBytes()
	s.Topology = provision.Segments(volume.GetAccessibleTopology())
	s.Zone = placement.DescribeZones(s.Topology, r.env.ZoneKey)
	s.Source = own
	if record.Spec.Decision != nil && record.Spec.Decision.Source != nil {
		s.Source = record.Spec.Decision.Source
	}
	message := fmt.Sprintf("volume %q, %s", s.VolumeID, s.Source.Describe())
	if s.Zone != "" {
		message += ", in " + s.Zone
	}
	record.Note(time.Now(), "Created", message)
}

// ownSource is the source that the request came with, or nil.
func ownSource(request *csi.CreateVolumeRequest, subject creation.Subject) *v1alpha1.Source {
	content := request.GetVolumeContentSource()
	if content == nil {
		return nil
	}
	source := &v1alpha1.Source{SnapshotID: content.GetSnapshot().GetSnapshotId(), VolumeID: content.GetVolume().GetVolumeId()}
	if source.SnapshotID != "" {
		source.VolumeSnapshot = snapshots.SourceOf(subject.Claim).Name
	}
	return source
}
