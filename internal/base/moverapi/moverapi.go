// Package moverapi is what the controller and ordinal-mover say to each other, and the TLS over which they say it.
//
// A mover that has source volumes is a sender, and one that has target volumes is a receiver. One process can be both.
// The controller gives jobs only to the sender, which drives the receiver.
package moverapi

import "time"

const (
	// Program is the mover's name on the tools image's PATH.
	Program = "ordinal-mover"
	// Port is where a mover listens, for the controller and for the other mover.
	Port = 8873
	// JobPath takes a PUT of a [Job] and answers with its [Status].
	JobPath = "/v1/job"
	// WaitParameter holds the answer of JobPath back while the job is Working, for LongestWait at most.
	WaitParameter = "wait"
	// LongestWait bounds a request with WaitParameter.
	LongestWait = 2 * time.Second
)

// Task is what a job does.
type Task string

const (
	// Check reaches the receiver, scans the sources and finds what would keep a copy from being faithful. It changes no file of a target.
	Check Task = "Check"
	// Warm copies while the sources change. It is Done once a pass is short, or passes stop shrinking.
	// From then on it makes a pass now and then, so that the copy stays fresh until the next job.
	Warm Task = "Warm"
	// Final copies sources that no longer change, flushes the targets and verifies them.
	Final Task = "Final"
)

// Job is what the sender is to be doing. Sending the same job again only asks for its status.
// Any other job ends the present one first, except that only Final may follow Final within a round.
type Job struct {
	Task Task `json:"task"`
	// Round tells a job from an earlier one of the same task, whose result no longer counts.
	Round int32 `json:"round"`
	// Receiver is the receiver's host and port. It is empty if the sender is the receiver too.
	Receiver string `json:"receiver,omitempty"`
	// Empty names the targets that Check must find empty.
	Empty []string `json:"empty,omitempty"`
	// Filled names the file sources that must not be empty.
	Filled []string `json:"filled,omitempty"`
	// Sizes has the bytes that a file volume's data must fit in, by its name. Some storage enforces no size itself.
	Sizes map[string]int64 `json:"sizes,omitempty"`
	// VerifyAll makes Final compare the contents of every file.
	VerifyAll bool `json:"verifyAll,omitempty"`
	// BytesPerSecond limits Warm, and is zero for no limit. Final is never limited, since the member is down.
	BytesPerSecond int64 `json:"bytesPerSecond,omitempty"`
}

// State is how far a job has come.
type State string

// A job that has Failed stays so. A Warm job that is Done can still fail in a later pass.
const (
	Working State = "Working"
	Done    State = "Done"
	Failed  State = "Failed"
)

// Status is the sender's answer.
type Status struct {
	State State `json:"state"`
	// Failure is set in the state Failed.
	Failure  *Failure `json:"failure,omitempty"`
	Progress Progress `json:"progress"`
}

// Progress is summed over the sender's volumes.
type Progress struct {
	// Pass counts from 1 over all jobs of one process. It is 0 before the first.
	Pass int32 `json:"pass"`
	// TotalFiles and TotalBytes are what the last scan found. Every entry below a volume's root counts as a file, and a block volume as one.
	TotalFiles int64 `json:"totalFiles"`
	TotalBytes int64 `json:"totalBytes"`
	// Files and Bytes are what the present pass has copied so far, or the last one if none is running.
	Files int64 `json:"files"`
	Bytes int64 `json:"bytes"`
	// BytesPerSecond is that pass's rate.
	BytesPerSecond int64 `json:"bytesPerSecond"`
	// FinalPass is how long Final would take if it began now, with its verification. It is zero until that can be estimated.
	FinalPass time.Duration `json:"finalPass"`
}

// Cause is the kind of a failure. The controller chooses its advice by it.
type Cause string

const (
	// NoRoom means that the target has too few bytes or inodes.
	NoRoom Cause = "NoRoom"
	// Unreadable means that the sender may not read a file.
	Unreadable Cause = "Unreadable"
	// Unownable means that the receiver cannot give a file its owner, group, mode or attributes, or cannot write at all.
	Unownable Cause = "Unownable"
	// NotEmpty means that a target in [Job.Empty] has data.
	NotEmpty Cause = "NotEmpty"
	// NoData means that a source in [Job.Filled] is empty.
	NoData Cause = "NoData"
	// Unreachable means that the sender cannot reach the receiver.
	Unreachable Cause = "Unreachable"
	// Differs means that the verification has found a difference.
	Differs Cause = "Differs"
	// Broken is any other failure.
	Broken Cause = "Broken"
)

// Failure is why a job has failed.
type Failure struct { //nolint:errname // it is a part of the answer first, and an error only within the mover
	Cause Cause `json:"cause"`
	// Volume is the name of the volume, if the failure is about one.
	Volume string `json:"volume,omitempty"`
	// Message gives the facts as a clause, with any path quoted. It has no advice, and none of a file's contents.
	Message string `json:"message"`
}

func (f *Failure) Error() string { return f.Message }
