package e2e

import (
	"context"
	"flag"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	requests "github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
)

var screenshots = flag.String("screenshots", "", "a `folder` for a picture of each page that the browser tests review")

// linkOf returns the link that signs in to a server's console.
func linkOf(server *rig.Process) string {
	return regexp.MustCompile(`https?://\S+/signin/\w+`).FindString(server.Output())
}

// A browser has one tab. Any script error, complaint, dialog or request to another host fails the test.
type browser struct {
	testing.TB
	ctx      context.Context
	host     atomic.Pointer[string]
	refusals atomic.Bool // requests may fail, as when the server is away
}

func newBrowser(t testing.TB) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(must(exec.LookPath("chromium"))),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(rig.Timeout))
	ctx, release := chromedp.NewExecAllocator(t.Context(), options...)
	t.Cleanup(release)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	b := &browser{TB: t, ctx: ctx}
	b.host.Store(new(""))
	succeed(t, chromedp.Listen(ctx, b.watch))
	b.resize(1360, 860)
	return b
}

func (b *browser) watch(event any) {
	switch e := event.(type) {
	case *requests.EventRequestWillBeSent:
		if to := must(url.Parse(e.Request.URL)); to.Host != *b.host.Load() && to.Scheme != "data" {
			b.Errorf("the page asks for %s", to)
		}
	case *log.EventEntryAdded:
		if e.Entry.Source != "network" || !b.refusals.Load() {
			b.Errorf("the browser complains: %s %s", e.Entry.Text, e.Entry.URL)
		}
	case *runtime.EventExceptionThrown:
		b.Errorf("a script failed: %v", e.ExceptionDetails.Exception.Description)
	case *runtime.EventConsoleAPICalled, *page.EventJavascriptDialogOpening:
		b.Errorf("a foreign script ran: %+v", e)
	}
}

func (b *browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, rig.Timeout)
	defer cancel()
	succeed(b.TB, chromedp.Do(ctx, actions...))
}

func evaluate[T any](b *browser, script string) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	succeed(b.TB, err)
	return value
}

func (b *browser) resize(width, height int64) { b.do(chromedp.EmulateViewport(width, height)) }

// open takes a URL, or a path on the same server.
func (b *browser) open(address string) {
	if strings.HasPrefix(address, "/") {
		address = "http://" + *b.host.Load() + address
	}
	if host := must(url.Parse(address)).Host; host != *b.host.Load() {
		b.do(chromedp.Navigate("data:,")) // so that the last page asks for nothing more
		b.host.Store(&host)
	}
	b.do(chromedp.Navigate(address))
}

// require waits until a script's value is true.
func (b *browser) require(script string) {
	b.Helper()
	for deadline := time.Now().Add(rig.Timeout); ; time.Sleep(20 * time.Millisecond) {
		holds, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("!!("+script+")")) // it fails between two pages
		if holds {
			return
		}
		if time.Now().After(deadline) {
			b.Fatalf("%s does not hold at %s", script, evaluate[string](b, `location + "\n" + document.body.innerText`))
		}
	}
}

// shows waits until an element has a text.
func (b *browser) shows(selector, text string) {
	b.Helper()
	b.require(fmt.Sprintf(`document.querySelector(%q)?.textContent.includes(%q)`, selector, text))
}

func (b *browser) has(selector string) {
	b.Helper()
	b.require(fmt.Sprintf(`document.querySelector(%q)`, selector))
}

// pointAt returns a point of an element, so far across it, once that has stopped moving.
func (b *browser) pointAt(selector string, across float64) (x, y float64) {
	b.Helper()
	b.has(selector)
	at := evaluate[[2]float64](b, fmt.Sprintf(`(async () => {
		for (let last; ; await new Promise(done => setTimeout(done, 100))) {
			const e = document.querySelector(%q);
			e.scrollIntoView({block: "center"});
			const r = e.getClientRects()[0], at = [r.x + %v * r.width, r.y + r.height / 2];
			if (last == String([at, scrollY, document.body.scrollHeight])) return at;
			last = String([at, scrollY, document.body.scrollHeight]);
		} })()`, selector, across))
	return at[0], at[1]
}

func (b *browser) click(selector string) {
	b.Helper()
	b.do(chromedp.MouseClickXY(b.pointAt(selector, 0.5)))
}

func (b *browser) drag(selector string, from, to float64) {
	b.Helper()
	x, y := b.pointAt(selector, from)
	toX, _ := b.pointAt(selector, to)
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, toX, y, chromedp.ButtonLeft),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, toX, y, chromedp.ButtonLeft))
}

func (b *browser) typeInto(selector, keys string) {
	b.Helper()
	b.has(selector)
	evaluate[bool](b, fmt.Sprintf(`{ const e = document.querySelector(%q); e.focus(); e.select?.(); true }`, selector))
	b.do(chromedp.KeyEvent(keys))
}

func (b *browser) prefer(scheme string) {
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}))
}

// review runs axe-core on the page, and requires that it fits the window's width.
func (b *browser) review(name string) {
	b.Helper()
	b.require(`!document.body.innerText.includes("Loading…")`)
	if *screenshots != "" {
		picture := must(chromedp.Run(b.ctx, chromedp.CaptureScreenshot()))
		succeed(b.TB, os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o644))
	}
	if !evaluate[bool](b, `"axe" in window`) {
		evaluate[bool](b, string(must(os.ReadFile("testdata/axe-core/axe.min.js")))+";true")
	}
	const check = `axe.run({preload: false, resultTypes: ["violations"]}).then(found => found.violations.map(v =>
		v.id + ": " + v.nodes.slice(0, 2).map(n => n.html.slice(0, 160) + " " + n.failureSummary).join("\n")))`
	for _, violation := range evaluate[[]string](b, check) {
		b.Errorf("%s: %s", name, violation)
	}
	if evaluate[bool](b, `document.documentElement.scrollWidth > innerWidth`) {
		b.Errorf("%s is wider than the window", name)
	}
}
