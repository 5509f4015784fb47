package e2e

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tacit-auth/tacit/pam/api"
)

func TestTheServerSpeaksHTTPSFromCertificateFiles(t *testing.T) {
	t.Parallel()
	lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1, and of a client that trusts it
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	check(t, err)
	c, address := &company{t: t, dir: shortDir(t)}, freeAddress(t)
	c.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
	c.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	config := fmt.Sprintf("issuer = \"https://%s\"\nlisten = %[1]q\ndata = \".\"\ntls_cert = \"cert.pem\"\ntls_key = \"key.pem\"\n[plugins]\n", address)
	start(t, built(t, "tacit"), "--config", c.write("tacit.toml", config), "serve").expect("serving")

	page, err := lender.Client().Get(c.invite("ann"))
	check(t, err)
	defer page.Body.Close()
	if page.StatusCode != 200 || page.Header.Get("Strict-Transport-Security") == "" || !strings.HasPrefix(page.Header.Get("Set-Cookie"), "__Host-") {
		t.Fatalf("got %s, %v", page.Status, page.Header)
	}
	call, err := lender.Client().Post("https://"+address+api.BeginPath, "application/json", strings.NewReader("{}"))
	check(t, err)
	defer call.Body.Close()
	if call.StatusCode != http.StatusUnauthorized {
		t.Fatalf("a host without a credential got %s", call.Status)
	}
}
