package sandbox

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
)

// ownCopy returns the folder in dir that takes the place of a shared one. Its name is short, for the sake of sockets.
func ownCopy(dir, shared string) string {
	return filepath.Join(dir, "fs", strings.ReplaceAll(shared, "/", ""))
}

func makeOwnCopies(dir string) error {
	for _, shared := range sharedFolders {
		if err := makeDirs(ownCopy(dir, shared)); err != nil {
			return err
		}
	}
	return nil
}

// moves replaces the shared folders with their copies in dir. An entry stays where it is if it holds
// something that processes use, or something hidden, whose use must fail and not go unnoticed.
func (s *Slot) moves(dir string, used ...[]string) proc.Moves {
	usable := slices.Concat(used...)
	staying := slices.Concat(usable, s.path, s.hidden, []string{realHome(), s.shortRun})
	moves := proc.Moves{Folders: map[string]string{}}
	for _, shared := range sharedFolders {
		if !fsx.Exists(shared) || slices.ContainsFunc(usable, func(tree string) bool { return tree != "" && fsx.Within(tree, shared) }) {
			continue
		}
		names := slices.Compact([]string{shared, fsx.Real(shared)})
		for _, name := range names {
			moves.Folders[name] = s.short(ownCopy(dir, shared))
			for _, path := range staying {
				if rest, inside := strings.CutPrefix(path, name+"/"); inside && fsx.Exists(path) {
					entry, _, _ := strings.Cut(rest, "/")
					moves.Except = append(moves.Except, names[0]+"/"+entry, names[len(names)-1]+"/"+entry)
				}
			}
		}
	}
	slices.Sort(moves.Except)
	moves.Except = slices.Compact(moves.Except)
	return moves
}
