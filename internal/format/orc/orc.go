// Package orc writes and reads Apache ORC files, as specified at
// https://orc.apache.org/specification/ORCv1/.
package orc

import "ladle/internal/format"

// Format is the ORC format.
type Format struct{}

// Extension is empty, as it is for the files that Hive writes.
func (Format) Extension(format.Layout) string { return "" }

const magic = "ORC"

// The kinds of stream.
const (
	presentStream    = 0
	dataStream       = 1
	lengthStream     = 2
	dictionaryStream = 3
	secondaryStream  = 5
	rowIndexStream   = 6
	bloomStream      = 8
)

// The encodings of a column. The first two go with version 1 of the integer encoding.
const (
	directV1 = iota
	dictionaryV1
	directV2
	dictionaryV2
)

// The field numbers of the messages that both the writer and the reader know.
const (
	postscriptFooterLength   = 1
	postscriptCodec          = 2
	postscriptChunkSize      = 3
	postscriptVersion        = 4
	postscriptMetadataLength = 5
	postscriptWriterVersion  = 6
	postscriptMagic          = 8000

	footerHeaderLength  = 1
	footerContentLength = 2
	footerStripes       = 3
	footerTypes         = 4
	footerRows          = 6
	footerStatistics    = 7
	footerStride        = 8
	footerWriter        = 9
	footerEncryption    = 10
	footerCalendar      = 11
	footerSoftware      = 12

	stripeOffset       = 1
	stripeIndexLength  = 2
	stripeDataLength   = 3
	stripeFooterLength = 4
	stripeRows         = 5

	stripeFooterStreams   = 1
	stripeFooterEncodings = 2
	stripeFooterZone      = 3

	streamKind   = 1
	streamColumn = 2
	streamLength = 3

	encodingKind           = 1
	encodingDictionarySize = 2
	encodingBloom          = 3

	typeKind      = 1
	typeChildren  = 2
	typeNames     = 3
	typeLength    = 4
	typePrecision = 5
	typeScale     = 6
)

// The calendars that a footer can name.
const (
	hybridCalendar    = 1
	prolepticCalendar = 2
)

// epoch is 2015-01-01, from which timestamps count their seconds.
const epoch = 1420070400
