package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

var (
	notFound        = answer{Outcome: "NOT_FOUND"}
	exists          = answer{Outcome: "EXISTS"}
	conditionFailed = answer{Outcome: "CONDITION_FAILED"}
	unavailable     = answer{Outcome: "UNAVAILABLE"}
	unknown         = answer{Outcome: outcomeUnknown}
)

func at(txid uint64) answer         { return answer{Outcome: "OK", GotTxid: txid} }
func saw(value, txid uint64) answer { return answer{"OK", value, txid} }

func create(value uint64, a answer) call { return call{Kind: "create", Value: value, answer: a} }
func set(value uint64, a answer) call    { return call{Kind: "set", Value: value, answer: a} }
func get(value uint64) call              { return call{Kind: "get", answer: saw(value, 0)} }
func stat(key int, a answer) call        { return call{Kind: "stat", Key: key, answer: a} }
func remove(a answer) call               { return call{Kind: "delete", answer: a} }
func rename(key, to int, a answer) call  { return call{Kind: "rename", Key: key, To: to, answer: a} }

func swap(value, ifTxid uint64, a answer) call {
	return call{Kind: "swap", Value: value, IfTxid: ifTxid, answer: a}
}

// overlapping makes a call last until all the others have ended.
func overlapping(c call) call {
	c.End = 1000
	return c
}

func inTurn(calls ...call) *history {
	var h history
	for i, c := range calls {
		c.Client, c.Start = i, int64(2*i)
		c.End += c.Start + 1
		h.add(c)
	}
	return &h
}

func expectVerdict(t *testing.T, h *history, patience time.Duration, expected error) {
	picture := filepath.Join(t.TempDir(), "picture.html")
	if err := check(h, patience, picture); !errors.Is(err, expected) {
		t.Fatalf("the verdict is %v, not %v", err, expected)
	}
	if _, err := os.Stat(picture); (err == nil) != (expected != nil && expected != errEmpty) {
		t.Fatalf("there must be a picture just if a room is at fault: %v", err)
	}
}

func expectVerdicts(t *testing.T, expected error, histories map[string]*history) {
	for name, h := range histories {
		t.Run(name, func(t *testing.T) { expectVerdict(t, h, time.Minute, expected) })
	}
}

func TestAcceptsWhatOneCopyCouldAnswer(t *testing.T) {
	expectVerdicts(t, nil, map[string]*history{
		"every kind of call": inTurn(create(7, at(1)), create(8, exists), get(0), set(9, at(2)),
			get(9), swap(10, 1, conditionFailed), swap(11, 2, at(3)), rename(0, 1, at(4)),
			remove(notFound), stat(1, saw(11, 4))),
		"a read during a write": inTurn(overlapping(create(7, at(1))), stat(0, notFound),
			stat(0, saw(7, 1))),
		"an unknown write that never runs": inTurn(create(7, unknown), stat(0, notFound)),
		"an unknown write that runs late": inTurn(create(7, unknown), stat(0, notFound),
			stat(0, saw(7, 5)), swap(8, 5, at(6))),
	})
}

func TestRejectsAStaleRead(t *testing.T) {
	expectVerdicts(t, errIllegal, map[string]*history{
		"of a value":        inTurn(create(7, at(1)), set(8, at(2)), set(9, at(3)), get(8), get(9)),
		"of a deleted file": inTurn(create(7, at(1)), remove(at(2)), stat(0, saw(7, 1))),
		"after a fresh one": inTurn(overlapping(create(7, at(1))), stat(0, saw(7, 1)),
			stat(0, notFound)),
	})
}

func TestRejectsALostWrite(t *testing.T) {
	expectVerdicts(t, errIllegal, map[string]*history{
		"a create":         inTurn(create(7, at(1)), create(8, at(2))),
		"a rename":         inTurn(create(7, at(1)), rename(0, 1, at(2)), stat(1, notFound)),
		"one of two swaps": inTurn(create(7, at(1)), overlapping(swap(8, 1, at(2))), swap(9, 1, at(3))),
		"an unknown write that was seen": inTurn(create(7, unknown), stat(0, saw(7, 1)),
			stat(0, notFound)),
	})
}

func TestRejectsARepeatedWrite(t *testing.T) {
	expectVerdicts(t, errIllegal, map[string]*history{
		"refused by its own effect": inTurn(create(7, exists), stat(0, saw(7, 1))),
		"over a later write": inTurn(create(7, at(1)), overlapping(set(8, at(2))), get(8),
			set(9, at(3)), get(8)),
		"with only the txid to show it": inTurn(create(7, at(1)), set(8, at(2)), stat(0, saw(7, 3))),
		"of unknown outcome":            inTurn(create(7, unknown), remove(at(2)), stat(0, saw(7, 3))),
	})
}

func TestRejectsAnEffectOfACallThatWasTurnedAway(t *testing.T) {
	expectVerdict(t, inTurn(create(7, unavailable), stat(0, saw(7, 1))), time.Minute, errIllegal)
}

func TestRejectsAnErrorThatNoCallShouldGet(t *testing.T) {
	expectVerdict(t, inTurn(stat(0, answer{Outcome: "DAMAGED"})), time.Minute, errIllegal)
}

func TestChecksEveryRoom(t *testing.T) {
	fromNowhere := stat(0, saw(7, 1))
	fromNowhere.Room = 2
	expectVerdict(t, inTurn(create(7, at(1)), fromNowhere), time.Minute, errIllegal)
}

func TestAnEmptyHistoryIsNoPass(t *testing.T) {
	expectVerdict(t, inTurn(create(7, unavailable)), time.Minute, errEmpty)
}

// To refute the read, the search would have to try every subset of the writes.
func TestRunningOutOfTimeIsNoPass(t *testing.T) {
	calls := []call{create(1, at(1))}
	for value := uint64(2); value < 60; value++ {
		calls = append(calls, set(value, unknown))
	}
	expectVerdict(t, inTurn(append(calls, get(99))...), 10*time.Millisecond, errUndecided)
}

func TestAHistoryThatIsCutShortIsMalformed(t *testing.T) {
	if _, err := readHistory(strings.NewReader(`{"kind":"stat"}` + "\n" + `{"kind":`)); err == nil {
		t.Fatal("it was read")
	}
}
