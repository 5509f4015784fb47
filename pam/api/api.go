// Package api is the protocol between the host agent and the server: JSON over
// HTTP. The server learns which host is speaking from the connection, never
// from a message.
package api

// The two calls, both POST. Each is answered with status 200 and a [Reply]; any
// other status means that the server could not decide.
const (
	BeginPath  = "/v1/pam/begin"
	AnswerPath = "/v1/pam/answer"
)

// Begin describes one call of pam_authenticate.
type Begin struct {
	Service string `json:"service"`
	// User is PAM_USER, and Groups are that account's Unix groups.
	User   string   `json:"user"`
	Groups []string `json:"groups"`
	// CallerUID is the real uid of the process that called PAM.
	CallerUID uint32 `json:"caller_uid"`
	// RemoteHost and TTY are PAM_RHOST and PAM_TTY, and may be empty.
	RemoteHost string `json:"remote_host"`
	TTY        string `json:"tty"`
}

// Answer is what the person typed at the prompt.
type Answer struct {
	Request string `json:"request"`
	Text    string `json:"text"`
}

// Verdict is the server's word on a request.
type Verdict string

// The verdicts. All but Prompt end the request.
const (
	Prompt   Verdict = "prompt"
	Allow    Verdict = "allow"     // PAM_SUCCESS
	Deny     Verdict = "deny"      // PAM_AUTH_ERR
	NoFactor Verdict = "no-factor" // PAM_USER_UNKNOWN
	Ignore   Verdict = "ignore"    // PAM_IGNORE
)

// Reply answers a [Begin] or an [Answer].
type Reply struct {
	Verdict Verdict `json:"verdict"`
	// Prompt is the text to show, and Request the secret that the answer must
	// bring back. Both come with the verdict Prompt alone.
	Prompt  string `json:"prompt,omitempty"`
	Request string `json:"request,omitempty"`
	// Link is the one in Prompt, if a phone can reach it, for a QR code.
	Link string `json:"link,omitempty"`
}
