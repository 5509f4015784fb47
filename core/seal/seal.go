// Package seal encrypts and authenticates what Tacit stores, under one key file.
package seal

import (
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/chacha20poly1305"
)

const keySize = 32

// Key holds the subkeys that are derived from the key file.
type Key struct {
	aead   cipher.AEAD
	macKey []byte
}

// Create writes a new key file, whole or not at all. It never replaces one.
func Create(path string) error {
	secret := make([]byte, keySize)
	rand.Read(secret)
	file, err := os.CreateTemp(filepath.Dir(path), ".key-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = fmt.Fprintf(file, "%x\n", secret)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Link(file.Name(), path); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// Load reads a key file, and refuses one that other accounts can use.
func Load(path string) (*Key, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Mode().Perm()&0o077 != 0 {
		return nil, fmt.Errorf("key file %s is open to other accounts\nhint: chmod 600 %[1]s", path)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	secret, err := hex.DecodeString(strings.TrimSpace(string(text)))
	if err != nil || len(secret) != keySize {
		return nil, fmt.Errorf("key file %s does not hold %d hexadecimal digits\nhint: restore it from a backup", path, 2*keySize)
	}
	subkeys, err := hkdf.Key(sha256.New, secret, nil, "tacit store v1", 2*keySize)
	if err != nil {
		return nil, err
	}
	// XChaCha20's nonces are long enough to be random for any number of messages.
	aead, err := chacha20poly1305.NewX(subkeys[:keySize])
	if err != nil {
		return nil, err
	}
	return &Key{aead: aead, macKey: subkeys[keySize:]}, nil
}

// Seal encrypts plain. It opens only with the same labels, which say whose it is
// and what it is for, so that it cannot be moved to another row.
func (k *Key) Seal(plain []byte, labels ...string) []byte {
	nonce := make([]byte, k.aead.NonceSize(), k.aead.NonceSize()+len(plain)+k.aead.Overhead())
	rand.Read(nonce)
	return k.aead.Seal(nonce, nonce, plain, join(labels))
}

// ErrBroken means that sealed data was changed, moved, or made under another key.
var ErrBroken = errors.New("stored data does not open with this key")

// Open is the reverse of [Key.Seal].
func (k *Key) Open(sealed []byte, labels ...string) ([]byte, error) {
	n := k.aead.NonceSize()
	if len(sealed) < n {
		return nil, ErrBroken
	}
	plain, err := k.aead.Open(nil, sealed[:n], sealed[n:], join(labels))
	if err != nil {
		return nil, ErrBroken
	}
	return plain, nil
}

// Hash is a keyed hash, for values that are looked up but never read back.
func (k *Key) Hash(parts ...string) []byte {
	mac := hmac.New(sha256.New, k.macKey)
	mac.Write(join(parts))
	return mac.Sum(nil)
}

func join(parts []string) []byte {
	var joined []byte
	for _, part := range parts {
		joined = append(binary.AppendUvarint(joined, uint64(len(part))), part...)
	}
	return joined
}
