package v1alpha1

// What marks the CronJob, ServiceAccount, Role and RoleBinding of a schedule.
const (
	// ScheduleLabel has the schedule's name. Its Jobs and their pods have it too.
	ScheduleLabel = snapshotGroup + "/schedule"
	// ScheduleTargetAnnotation is what the schedule snapshots, as in sts/db or db-1.
	ScheduleTargetAnnotation = snapshotGroup + "/target"
)
