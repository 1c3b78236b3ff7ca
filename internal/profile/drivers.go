package profile

// known has the built-in entries, by driver name.
var known = map[string]Profile{}
