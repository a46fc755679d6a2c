package suggest

import "testing"

func TestHint(t *testing.T) {
	candidates := []string{"departments", "orders", "order_items", "id"}
	for name, want := range map[string]string{
		"deparments": "departments", "ORDERS": "orders", "odrers": "orders", "orderitems": "order_items", "customers": "", "orders": "",
	} {
		if want != "" {
			want = ` (did you mean "` + want + `"?)`
		}
		if got := Hint(name, candidates); got != want {
			t.Errorf("Hint(%q) = %q, want %q", name, got, want)
		}
	}
}
