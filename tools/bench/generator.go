package main

import (
	"fmt"
	"hash/crc32"
	"strings"
)

// A generator spells pseudo-random values in one database's SQL. Each is drawn
// from the stream that its seed names.
type generator struct {
	series                  string // a FROM item with seq from 1 to %d
	divideOperator          string
	pick                    string // item %[1]s, from 1, of the list %[2]s
	prefix                  string // of the text %s, with %s characters
	addDays, addSeconds     string // a fixed date or timestamp plus %s
	uuid                    string
	uuidType, timestampType string
}

// hash squares a multiple of x modulo a prime, which takes only 64-bit arithmetic.
func hash(x, seed string) string {
	const prime = 1<<31 - 1
	multiple := fmt.Sprintf("(%s * %d %% %d)", x, crc32.ChecksumIEEE([]byte(seed))%prime, prime)
	return fmt.Sprintf("(%s * %[1]s %% %d)", multiple, prime)
}

func (g *generator) between(seed string, low, high int) string {
	return fmt.Sprintf("(%d + %s %% %d)", low, hash("seq", seed), high-low+1)
}

func (g *generator) divide(x string, by int) string {
	return fmt.Sprintf("((%s) %s %d)", x, g.divideOperator, by)
}

func (g *generator) day(number string) string { return fmt.Sprintf(g.addDays, number) }

func (g *generator) oneOf(seed string, items ...string) string {
	return fmt.Sprintf(g.pick, g.between(seed, 1, len(items)), "'"+strings.Join(items, "','")+"'")
}

// prose is words, cut to a length between shortest and longest.
func (g *generator) prose(seed string, shortest, longest int) string {
	const usualWordLength = 7
	picks := make([]string, longest/usualWordLength+1)
	for i := range picks {
		picks[i] = g.oneOf(fmt.Sprint(seed, i), words...)
	}
	return "rtrim(" + fmt.Sprintf(g.prefix, "concat_ws(' ', "+strings.Join(picks, ", ")+")", g.between(seed, shortest, longest)) + ")"
}

var words = strings.Fields(`
	the the the the of of and and to to in a for with on after before above against among between during under
	account address agent amount balance basket batch bill branch broker budget buyer cargo carrier carton charge
	claim client contract courier crate credit customer delivery deposit depot discount dock driver estimate
	freight harbour invoice item label ledger manifest market notice order package pallet parcel payment price
	quarter receipt refund region request return route sample schedule service shipment signature statement
	supplier terminal ticket transfer vendor voucher warehouse weight
	accepted adjusted approved arrived booked cancelled checked cleared collected confirmed counted damaged delayed
	dispatched held inspected loaded missed moved opened packed paid posted promised received rejected replaced
	reserved sealed settled signed sorted stored tracked waiting weighed
	annual blue bulk careful daily early empty express final foreign fragile heavy large late local monthly
	ordinary partial pending regular second small special standard unusual urgent weekly
	again already always carefully finally never often promptly quickly quietly rarely slowly soon twice`)
