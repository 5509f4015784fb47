version: "2"

run:
  timeout: 10m

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - gosec
    - misspell
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
  settings:
    depguard:
      rules:
        core:
          files: ["${base-path}/core/**"]
          deny:
            - { pkg: github.com/tacit-auth/tacit/pam, desc: the engine knows no PAM }
            - { pkg: github.com/tacit-auth/tacit/oidc, desc: the engine knows no OIDC }
            - { pkg: github.com/tacit-auth/tacit/web, desc: the engine knows no pages }
            - { pkg: github.com/tacit-auth/tacit/plugins/mouse, desc: the engine knows no modality }
            - { pkg: github.com/tacit-auth/tacit/plugins/swipe, desc: the engine knows no modality }
        plugins:
          files: ["${base-path}/plugins/**", "!$test"]
          deny:
            - { pkg: github.com/tacit-auth/tacit/core, desc: a plugin is built on the SDK alone }
    gosec:
      excludes:
        - G104 # errcheck reports unchecked errors
        - G304 # the commands open the files that their user names
    misspell:
      locale: UK
      # Spelt this way by OAuth, HTTP, CSS, gcc and Go's libraries.
      ignore-rules: [authorization, authorize, authorized, unauthorized, color, center, canceled, sanitize]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    generated: strict
    presets: [std-error-handling]
    rules:
      # Tests run the programs that they built, on seeded data, in temporary folders.
      - path: _test\.go
        linters: [gosec]
        text: "G(101|115|204|301|302|306|404|702|703|704):"

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
