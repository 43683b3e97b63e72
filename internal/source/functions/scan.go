package functions

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
)

// A token is a word or a sign of the code. The parser's tree would not do, as it has no positions.
type token struct {
	kind js.TokenType
	text []byte
	at   Position
	// spaced says that white space comes before it.
	spaced bool
	// partner is the index of the bracket that matches this one.
	partner int
}

type tokens []token

// A scanned function has its positions in the code that esbuild printed.
type scanned struct {
	Function
	arrow bool
}

// scan finds the functions in code that esbuild has printed.
func scan(code []byte) (found []scanned, err error) {
	all, err := tokenize(code)
	for i, t := range all {
		before := all.at(i - 1)
		if before.kind != js.CloseParenToken {
			continue
		}
		switch open := before.partner; {
		case t.kind == js.ArrowToken:
			if all.at(open-1).kind == js.AsyncToken {
				open--
			}
			found = append(found, scanned{Function{Name: all.assignedName(open), Start: all[open].at, id: all[open].at}, true})
		case t.kind == js.OpenBraceToken && all.opensParameters(open):
			f := Function{Name: all.declaredName(open), Start: all[open].at, id: all[t.partner].at}
			if t.partner == i+1 {
				f.emptyBody = t.at
			}
			found = append(found, scanned{f, false})
		}
	}
	return found, err
}

func (all tokens) at(i int) token {
	if i < 0 {
		return token{}
	}
	return all[i]
}

// opensParameters tells a function's parenthesis from that of a statement, which has a space before it, or of a class's base.
func (all tokens) opensParameters(open int) bool {
	if all[open].spaced {
		return all.at(open-1).kind == js.MulToken
	}
	return !slices.Contains([]js.TokenType{js.DotToken, js.ExtendsToken}, all.at(open-2).kind) && all.at(open-1).kind != js.CloseParenToken
}

// declaredName names the function or method whose parameters begin at open.
func (all tokens) declaredName(open int) string {
	start := open - 1
	if all.at(start).kind == js.MulToken {
		start--
	}
	switch name := all.at(start); {
	case name.kind == js.CloseBracketToken:
		return ""
	case name.kind != js.FunctionToken:
		return name.name()
	case all.at(start-1).kind == js.AsyncToken:
		start--
	}
	return all.assignedName(start)
}

// assignedName returns the variable or the property that gets the value which begins at start, or "".
func (all tokens) assignedName(start int) string {
	sign, name := all.at(start-1), all.at(start-2)
	switch {
	case sign.kind == js.DefaultToken:
		return "default"
	// The colon of a conditional has a space before it.
	case (sign.kind == js.EqToken || sign.kind == js.ColonToken && !sign.spaced) && name.kind != js.CloseBracketToken && name.kind != js.CloseBraceToken:
		return name.name()
	}
	return ""
}

func (t token) name() string { return strings.Trim(string(t.text), `"'`) }

func tokenize(code []byte) (all tokens, err error) {
	input := parse.NewInputBytes(code)
	lexer := js.NewLexer(input)
	at, spaced := Position{1, 0}, false
	var open []int
	for {
		kind, text := lexer.Next()
		if (kind == js.DivToken || kind == js.DivEqToken) && (input.Peek(0) != ' ' || !all.endInOperand()) {
			kind, text = lexer.RegExp()
		}
		t := token{kind: kind, text: text, at: at, spaced: spaced}
		at, spaced = advance(at, text), false
		switch kind {
		case js.ErrorToken:
			if errors.Is(lexer.Err(), io.EOF) && len(open) == 0 {
				return all, nil
			}
			return nil, errors.Join(errUnbalanced, lexer.Err())
		case js.WhitespaceToken, js.LineTerminatorToken, js.CommentToken, js.CommentLineTerminatorToken:
			spaced = true
			continue
		case js.OpenParenToken, js.OpenBraceToken:
			open = append(open, len(all))
		case js.CloseParenToken, js.CloseBraceToken:
			if len(open) == 0 {
				return nil, errUnbalanced
			}
			t.partner, open = open[len(open)-1], open[:len(open)-1]
			all[t.partner].partner = len(all)
		default:
		}
		all = append(all, t)
	}
}

var errUnbalanced = errors.New("the code's brackets could not be followed")

// endInOperand reports whether a slash that comes next divides.
func (all tokens) endInOperand() bool {
	last := all.at(len(all) - 1).kind
	return all.at(len(all)-2).kind == js.DotToken || js.IsIdentifier(last) || js.IsNumeric(last) || slices.Contains([]js.TokenType{
		js.CloseParenToken, js.CloseBracketToken, js.CloseBraceToken, js.StringToken, js.TemplateToken, js.TemplateEndToken, js.RegExpToken,
		js.PrivateIdentifierToken, js.IncrToken, js.DecrToken, js.ThisToken, js.NullToken, js.TrueToken, js.FalseToken,
	}, last)
}

// advance returns the position after a token. Regular expressions and comments may hold more than ASCII.
func advance(at Position, text []byte) Position {
	if last := bytes.LastIndexByte(text, '\n'); last >= 0 {
		at, text = Position{at[0] + bytes.Count(text, []byte("\n")), 0}, text[last+1:]
	}
	for _, r := range string(text) {
		at[1] += utf16.RuneLen(r)
	}
	return at
}
