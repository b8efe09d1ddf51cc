// Checker decides whether a history that the fault tests recorded is linearizable.
//
//	checker HISTORY PICTURE.html
//
// It exits with 0 only if it has found an order for every call. Otherwise it draws the room at
// fault in PICTURE.html.
package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/anishathalye/porcupine"
)

const patiencePerRoom = 30 * time.Second

var (
	errEmpty     = errors.New("the history has no call to check")
	errIllegal   = errors.New("not linearizable")
	errUndecided = errors.New("the search for an order ran out of time")
)

// A write with no answer stays open past the end, so it may take effect at any later time or, by
// coming last, never.
func operationsOf(calls []call) []porcupine.Operation {
	var last int64
	for _, c := range calls {
		if c.End > last {
			last = c.End
		}
	}
	operations := make([]porcupine.Operation, len(calls))
	for i, c := range calls {
		operations[i] = porcupine.Operation{ClientId: c.Client, Input: c, Call: c.Start, Return: c.End}
		if c.Outcome == outcomeUnknown {
			operations[i].Return = last + 1
		}
	}
	return operations
}

// firstMisfit is the first call to end among those that the longest legal order leaves out.
func firstMisfit(operations []porcupine.Operation, info porcupine.LinearizationInfo) call {
	var longest []int
	for _, order := range info.PartialLinearizations()[0] {
		if len(order) > len(longest) {
			longest = order
		}
	}
	fits := make([]bool, len(operations))
	for _, i := range longest {
		fits[i] = true
	}
	first := -1
	for i, operation := range operations {
		if !fits[i] && (first < 0 || operation.Return < operations[first].Return) {
			first = i
		}
	}
	return operations[first].Input.(call)
}

func checkRoom(calls []call, patience time.Duration, picture string) error {
	operations := operationsOf(calls)
	result, info := porcupine.CheckOperationsVerbose(model, operations, patience)
	if result == porcupine.Ok {
		return nil
	}

	verdict := errUndecided
	if result == porcupine.Illegal {
		misfit := firstMisfit(operations, info)
		verdict = fmt.Errorf("%w: no order explains client %d's %v", errIllegal, misfit.Client, misfit)
	}
	if err := porcupine.VisualizePath(model, info, picture); err != nil {
		return fmt.Errorf("%w; cannot draw it: %v", verdict, err)
	}
	return fmt.Errorf("%w; see %s", verdict, picture)
}

// No call touches two rooms, so a history is linearizable if each room's is.
func check(h *history, patience time.Duration, picture string) error {
	if h.checked == 0 {
		return errEmpty
	}
	for number, calls := range h.rooms {
		if err := checkRoom(calls, patience, picture); err != nil {
			return fmt.Errorf("room %d: %w", number, err)
		}
	}
	return nil
}

func run(path, picture string) error {
	lines, err := os.Open(path)
	if err != nil {
		return err
	}
	defer lines.Close()
	h, err := readHistory(lines)
	if err != nil {
		return err
	}
	if err := check(h, patiencePerRoom, picture); err != nil {
		return err
	}
	fmt.Printf("linearizable: %d operations checked, %d of them of unknown outcome; %d turned away\n",
		h.checked, h.unknown, h.turnedAway)
	return nil
}

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: checker HISTORY PICTURE.html")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "checker:", err)
		os.Exit(1)
	}
}
