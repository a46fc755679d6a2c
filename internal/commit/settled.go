package commit

import "context"

// Settled reports whether no commit is under way or was cut short, so that the
// target shows all of one state. It writes nothing, and looks only at hidden names.
func (t Target) Settled(ctx context.Context) (bool, error) {
	all, err := t.workspaces(ctx)
	for _, w := range all {
		if open, err := t.exists(ctx, w.intent()); open || err != nil {
			return false, err
		}
	}
	return err == nil, err
}
