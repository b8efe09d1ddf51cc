package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/anishathalye/porcupine"
)

const keysPerRoom = 3

// The txid of a write that was not answered, until a stat shows it. It is above any that a swap can
// name, because a swap names what an earlier stat showed.
const unseenTxid = math.MaxUint64

// A file's length and attribute are numbers that only one call ever writes. The zero value is a
// file that does not exist.
type file struct {
	length, attribute, txid uint64
}

func (f file) exists() bool {
	return f.length != 0
}

type room [keysPerRoom]file

// run gives what a single copy of the room would answer, and the room afterwards.
func (r room) run(c call) (answer, room) {
	f := &r[c.Key]
	txid := c.GotTxid
	if c.Outcome == outcomeUnknown {
		txid = unseenTxid
	}

	switch {
	case c.Kind == "create" && f.exists():
		return answer{Outcome: "EXISTS"}, r
	case c.Kind == "swap" && (!f.exists() || f.txid > c.IfTxid):
		return answer{Outcome: "CONDITION_FAILED"}, r
	case c.Kind == "create" || c.Kind == "swap":
		*f = file{length: c.Value, txid: txid}
	case !f.exists():
		return answer{Outcome: "NOT_FOUND"}, r
	case c.Kind == "stat":
		if f.txid == unseenTxid {
			f.txid = c.GotTxid
		}
		return answer{"OK", f.length, f.txid}, r
	case c.Kind == "get":
		return answer{Outcome: "OK", GotValue: f.attribute}, r
	case c.Kind == "set":
		f.attribute, f.txid = c.Value, txid
	case c.Kind == "delete":
		*f = file{}
	case c.Kind == "rename" && r[c.To].exists():
		return answer{Outcome: "EXISTS"}, r
	case c.Kind == "rename":
		r[c.To], *f = file{f.length, f.attribute, txid}, file{}
	default:
		panic("no such kind of call: " + c.Kind)
	}
	return answer{Outcome: "OK", GotTxid: txid}, r
}

func (r room) String() string {
	var files []string
	for key, f := range r {
		if f.exists() {
			files = append(files, fmt.Sprintf("%d: %+v", key, f))
		}
	}
	return strings.Join(files, ", ")
}

var model = porcupine.Model{
	Init: func() any { return room{} },
	Step: func(state, input, _ any) (bool, any) {
		c := input.(call)
		expected, next := state.(room).run(c)
		return c.Outcome == outcomeUnknown || c.answer == expected, next
	},
	DescribeOperation: func(input, _ any) string { return input.(call).String() },
}
