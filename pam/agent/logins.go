package agent

import (
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"strings"
	"sync"

	"github.com/tacit-auth/tacit/pam/api"
)

// maxAncestors bounds the walk from a caller up to its ssh connection.
const maxAncestors = 256

// fingerprint returns that of the keys in SSH_AUTH_INFO_0, where sshd gives a line to each
// method that has passed: "publickey TYPE BASE64" (auth2_update_session_info in OpenSSH).
// A certificate counts as a key of its own.
func fingerprint(authInfo string) string {
	var prints []string
	for line := range strings.Lines(authInfo) {
		if words := strings.Fields(line); len(words) >= 3 && words[0] == "publickey" {
			key, err := base64.StdEncoding.DecodeString(words[2])
			if err != nil {
				return ""
			}
			sum := sha256.Sum256(key)
			prints = append(prints, "SHA256:"+base64.RawStdEncoding.EncodeToString(sum[:]))
		}
	}
	return strings.Join(prints, " ")
}

// logins are the open ssh connections that an approval covered, each known by the root
// process that sshd keeps for it. All that they go by comes from the kernel.
type logins struct {
	read func(pid int) (process, error)

	mu   sync.Mutex
	open map[processID]login
}

type login struct {
	api.Login
	account string
}

func newLogins(read func(int) (process, error)) *logins {
	return &logins{read: read, open: map[processID]login{}}
}

// add remembers the connection that sshd's process pid has just authenticated. sshd begins
// a session (setsid) for each connection, whose leader runs PAM itself or in a child.
func (l *logins) add(pid int, request api.Begin) {
	caller, err := l.read(pid)
	if err != nil || caller.session <= 1 || caller.session != pid && caller.session != caller.parent {
		return
	}
	leader, err := l.read(caller.session)
	if err != nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.open, func(id processID, _ login) bool {
		now, err := l.read(id.pid)
		return err != nil || now.processID != id
	})
	l.open[leader.processID] = login{Login: request.Login, account: request.User}
}

// of returns the login of an account that a caller descends from through that account's
// own processes alone. So the sessions of a daemon that was started there are not its.
func (l *logins) of(pid int, account string, uid uint32) api.Login {
	l.mu.Lock()
	none := len(l.open) == 0
	l.mu.Unlock()
	if none {
		return api.Login{}
	}
	child, err := l.read(pid)
	for range maxAncestors {
		var parent process
		if err == nil {
			parent, err = l.read(child.parent)
		}
		if err != nil || parent.started > child.started { // The parent has gone, and its pid is another's.
			break
		}
		l.mu.Lock()
		found, ok := l.open[parent.processID]
		l.mu.Unlock()
		if ok && found.account == account {
			return found.Login
		} else if ok || parent.uid != uid {
			break
		}
		child = parent
	}
	return api.Login{}
}
