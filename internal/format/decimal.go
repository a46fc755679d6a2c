package format

import (
	"fmt"
	"math/big"

	"ladle/internal/batch"
)

// maxDigits is PostgreSQL's limit on a declared precision, the highest of any database.
const maxDigits = 1000

// DecimalType is the type of a column that a file declares as a decimal: a
// string, if it has more digits than Hive allows.
func DecimalType(precision, scale int) (batch.Type, error) {
	switch {
	case precision < 1 || precision > maxDigits || scale < 0 || scale > precision:
		return batch.Type{}, fmt.Errorf("decimal(%d,%d) is not a valid type", precision, scale)
	case precision > batch.MaxPrecision:
		return batch.Type{Kind: batch.String}, nil
	}
	return batch.DecimalType(precision, scale), nil
}

// AppendDecimal adds big-endian two's complement bytes to a vector of DecimalType.
func AppendDecimal(v *batch.Vector, unscaled []byte, scale int) error {
	if v.Type.Kind == batch.Decimal {
		x, ok := batch.FromBigEndian(unscaled)
		if !ok || !x.Fits(v.Type.Precision) {
			return fmt.Errorf("a value has more digits than %s", v.Type)
		}
		v.Decimals = append(v.Decimals, x)
		return nil
	}
	if len(unscaled) > maxDigits {
		return fmt.Errorf("a decimal has more than %d digits", maxDigits)
	}
	n := new(big.Int).SetBytes(unscaled)
	if len(unscaled) > 0 && unscaled[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))))
	}
	one := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	v.AppendBytes([]byte(new(big.Rat).SetFrac(n, one).FloatString(scale)))
	return nil
}
