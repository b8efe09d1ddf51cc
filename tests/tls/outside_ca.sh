# shellcheck shell=sh
# A company's CAs, made with openssl alone. As is common, each certificate may both serve and call.

# make_certificate NAME ISSUER SUBJECT [OPTION...] writes NAME.pem, with its issuers, and NAME.key.
make_certificate() {
    name=$1 issuer=$2 subject=$3
    shift 3
    [ -z "$issuer" ] || set -- -CA "$issuer.pem" -CAkey "$issuer.key" "$@"
    openssl req -config /dev/null -x509 -days 30 -noenc -utf8 -subj "$subject" \
        -newkey ec -pkeyopt ec_paramgen_curve:P-256 -keyout "$name.key" -out "$name.pem" "$@" \
        2>openssl.log || { cat openssl.log && return 1; }
    [ -z "$issuer" ] || cat "$issuer.pem" >>"$name.pem"
}

# ca NAME ISSUER [OPTION...]
ca() {
    name=$1 issuer=$2
    shift 2
    make_certificate "$name" "$issuer" "/CN=$name" -addext basicConstraints=critical,CA:TRUE "$@"
}

# leaf NAME ISSUER SUBJECT [OPTION...]
leaf() {
    make_certificate "$@" -addext extendedKeyUsage=serverAuth,clientAuth
}
