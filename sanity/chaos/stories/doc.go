// Package stories searches for ways to lose data. On a real API server, a user and the garbage collector act at
// random during and after swaps. There is one rule: data that the product said it keeps can still be read.
package stories
