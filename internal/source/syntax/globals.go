package syntax

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2/js"
)

// runtimeGlobals are the names that the language, Node, Bun, Deno, a worker or Pi's loader supplies.
// The list is fixed so that a verdict does not depend on this machine's Node. React is what JSX is compiled to.
var runtimeGlobals = strings.Fields(`
	arguments undefined NaN Infinity globalThis eval isFinite isNaN parseFloat parseInt escape unescape
	decodeURI decodeURIComponent encodeURI encodeURIComponent Object Function Boolean Symbol Number BigInt Math Date String RegExp
	Array Map Set WeakMap WeakSet WeakRef FinalizationRegistry ArrayBuffer SharedArrayBuffer DataView Atomics JSON Promise Proxy Reflect
	Intl Temporal Iterator AsyncIterator DisposableStack AsyncDisposableStack ShadowRealm WebAssembly
	Error AggregateError EvalError RangeError ReferenceError SuppressedError SyntaxError TypeError URIError

	global process Buffer console gc require module exports __dirname __filename jitiImport jitiESMResolve React
	setTimeout setInterval setImmediate clearTimeout clearInterval clearImmediate queueMicrotask structuredClone reportError atob btoa
	fetch Headers Request Response FormData Blob File FileReader WebSocket WebSocketStream EventSource URL URLPattern URLSearchParams
	AbortController AbortSignal Event EventTarget DOMException QuotaExceededError BroadcastChannel MessageChannel MessagePort
	crypto Crypto CryptoKey SubtleCrypto performance navigator Navigator Lock LockManager Storage localStorage sessionStorage
	CompressionStream DecompressionStream ByteLengthQueuingStrategy CountQueuingStrategy caches Cache CacheStorage

	Bun Deno HTMLRewriter BuildError BuildMessage ResolveError ResolveMessage alert confirm prompt
	Worker self postMessage onmessage onerror importScripts addEventListener removeEventListener dispatchEvent`)

var runtimeFamilies = regexp.MustCompile(`^(((Big)?(Int|Uint)|Float)\d+(Clamped)?Array|(Readable|Writable|Transform)(Byte)?Stream\w*|` +
	`Text(En|De)coder(Stream)?|Performance\w*|(Close|Custom|Error|Message|Progress|PromiseRejection)Event)$`)

func isRuntimeGlobal(name string) bool {
	return slices.Contains(runtimeGlobals, name) || runtimeFamilies.MatchString(name)
}

// browserGlobal matches the names that show code to be meant for a web page. A page's everyday words, such as
// name, event and status, do not: on their own they are mistakes.
var browserGlobal = regexp.MustCompile(`^(window|document|location|history|screen|chrome|indexedDB|customElements|matchMedia|devicePixelRatio|` +
	`getComputedStyle|getSelection|createImageBitmap|(request|cancel)(AnimationFrame|IdleCallback)|speechSynthesis|inner(Width|Height)|` +
	`scroll(X|Y|To|By)|Window|Document(Fragment)?|Element|Node(Filter|List)?|ShadowRoot|Audio(Context)?|Image(Data|Bitmap)|Notification|` +
	`OffscreenCanvas|Path2D|FontFace|ClipboardItem|DataTransfer|SharedWorker|Media(Recorder|Source|Stream)|` +
	`(Mutation|Resize|Intersection)Observer|(Keyboard|Mouse|Pointer|Touch|Wheel|Focus|Input|Drag|Clipboard|UI)Event|` +
	`(HTML|SVG)\w*(Element|Collection)|CSS(Style\w+)?|DOM(Parser|Rect|Matrix|Point)|XML(HttpRequest|Serializer)|XPathResult|(IDB|RTC|WebGL|GPU)\w*)$`)

// findGlobal records the names that a node puts on the global object, or looks for there.
func (a *analysis) findGlobal(node js.INode) {
	if object, name := member(node); name != nil && a.isGlobalObject(object) {
		a.Globals = append(a.Globals, string(name))
	}
	switch n := node.(type) {
	case *js.ImportStmt:
		// A package that is imported for its effects alone may be a polyfill.
		if specifier := unquote(n.Module); n.Default == nil && n.List == nil && !strings.HasPrefix(specifier, ".") {
			a.Globals = append(a.Globals, AnyGlobal)
		}
	case *js.BinaryExpr:
		if key, ok := n.X.(*js.LiteralExpr); ok && n.Op == js.InToken && a.isGlobalObject(n.Y) {
			a.Globals = append(a.Globals, unquote(key.Data))
		}
	case *js.CallExpr:
		if !a.isGlobalObject(argument(&n.Args, 0)) {
			return
		}
		switch given := argument(&n.Args, 1).(type) {
		case *js.LiteralExpr:
			a.Globals = append(a.Globals, unquote(given.Data))
		case *js.ObjectExpr:
			for _, property := range given.List {
				if m, ok := property.Value.(*js.MethodDecl); ok {
					property.Name = &m.Name.PropertyName
				}
				a.Globals = append(a.Globals, cmp.Or(keyOf(property.Name), AnyGlobal))
			}
		default:
			if method(n) == "assign" {
				a.Globals = append(a.Globals, AnyGlobal)
			}
		}
	}
}

func (a *analysis) isGlobalObject(e js.IExpr) bool {
	v, ok := bare(e).(*js.Var)
	if ok && symbolOf(v).declared != nil {
		v, ok = a.values[symbolOf(v)].(*js.Var)
	}
	return ok && slices.Contains([]string{"globalThis", "global", "self", "window"}, symbolOf(v).name)
}
