// Package web serves the pages on which people enrol and answer challenges, and
// the signed calls that those pages make.
package web

import (
	"context"
	"embed"
	"errors"
	"html/template"
	"log/slog"
	"net/http"

	"github.com/tacit-auth/tacit/core/audit"
	"github.com/tacit-auth/tacit/core/challenge"
	"github.com/tacit-auth/tacit/core/enrolment"
	"github.com/tacit-auth/tacit/core/store"
)

//go:embed static templates
var files embed.FS

// Layout returns the frame of all pages. A page defines "title" and "main".
func Layout() *template.Template {
	return template.Must(template.ParseFS(files, "templates/layout.html"))
}

func page(name string) *template.Template {
	return template.Must(Layout().ParseFS(files, "templates/task.html", "templates/"+name+".html"))
}

var (
	homePage      = page("home")
	gonePage      = page("gone")
	enrolPage     = page("enrol")
	challengePage = page("challenge")
)

// Site is the pages and their calls.
type Site struct {
	Issuer     string
	Challenges *challenge.Challenges
	Enrolments *enrolment.Enrolments
	Log        *slog.Logger
	// Script is the path of a further module for the pages to load, if any.
	Script string
}

// Register adds the site to mux. Admit guards the page that stores something for a stranger.
func (s *Site) Register(mux *http.ServeMux, admit func(http.Handler) http.Handler) {
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { Render(w, s.Log, http.StatusOK, homePage, nil) })
	mux.Handle("GET /enrol", admit(http.HandlerFunc(s.beginTeaching)))
	mux.Handle("GET "+enrolment.Path("{token}"), s.ticketPage(enrolPage, s.Enrolments.Nonce))
	mux.Handle("GET "+challenge.Path("{token}"), s.ticketPage(challengePage, s.Challenges.Nonce))
	s.registerEnrolmentCalls(mux)
	s.registerChallengeCalls(mux)
}

// Render writes a page that was made from [Layout].
func Render(w http.ResponseWriter, log *slog.Logger, status int, page *template.Template, data any) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	if err := page.Execute(w, data); err != nil {
		log.Warn("a page was cut short", "error", err)
	}
}

// ticketPage serves a page whose script does the rest. Loading it changes
// nothing, so a mail scanner that follows a link does no harm.
func (s *Site) ticketPage(page *template.Template, nonceOf func(context.Context, string) (string, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		nonce, err := nonceOf(r.Context(), r.PathValue("token"))
		switch {
		case errors.Is(err, store.ErrNotFound):
			Render(w, s.Log, http.StatusGone, gonePage, page == enrolPage)
		case err != nil:
			s.pageError(w, err)
		default:
			Render(w, s.Log, http.StatusOK, page, map[string]any{"Nonce": nonce, "Script": s.Script, "Phones": s.Challenges.Phones})
		}
	}
}

// beginTeaching is where a paired browser resumes its enrolment, or adds a device.
func (s *Site) beginTeaching(w http.ResponseWriter, r *http.Request) {
	var token string
	if err := s.Challenges.Store.Write(r.Context(), func(tx *store.Tx) (err error) {
		token, err = challenge.Begin(tx, challenge.Demand{Purpose: challenge.Teach, Request: audit.Request{ID: store.NewID()}})
		return err
	}); err != nil {
		s.pageError(w, err)
		return
	}
	http.Redirect(w, r, challenge.Path(token), http.StatusSeeOther)
}

const troubleText = "Tacit could not do that. Try again in a moment."

func (s *Site) pageError(w http.ResponseWriter, err error) {
	s.Log.Error("a page failed", "error", err)
	http.Error(w, troubleText, http.StatusInternalServerError)
}
