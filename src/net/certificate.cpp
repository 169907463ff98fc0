#include "net/certificate.hpp"

#include <openssl/ec.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "trodden/support/digest.hpp"

namespace trodden::net {
namespace {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

constexpr long seconds_of_validity = 30L * 86400;

bool add_extension(X509& certificate, int kind, const char* value) {
  const Owned<X509_EXTENSION> extension(X509V3_EXT_conf_nid(nullptr, nullptr, kind, value),
                                        X509_EXTENSION_free);
  return extension && X509_add_ext(&certificate, extension.get(), -1) == 1;
}

bool sign_for_loopback(X509& certificate, EVP_PKEY& key) {
  // Clients look a certificate up by its name, and under nested runs they trust several of ours.
  const std::string text = "trodden gateway " + random_token(8);
  X509_NAME* name = X509_get_subject_name(&certificate);
  X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, reinterpret_cast<const unsigned char*>(text.c_str()),
                             -1, -1, 0);
  X509_set_issuer_name(&certificate, name);
  X509_set_version(&certificate, X509_VERSION_3);
  ASN1_INTEGER_set(X509_get_serialNumber(&certificate), 1);
  X509_gmtime_adj(X509_getm_notBefore(&certificate), -seconds_of_validity);
  X509_gmtime_adj(X509_getm_notAfter(&certificate), seconds_of_validity);
  return X509_set_pubkey(&certificate, &key) == 1 &&
         add_extension(certificate, NID_subject_alt_name, "IP:127.0.0.1") &&
         add_extension(certificate, NID_basic_constraints, "critical,CA:FALSE") &&
         X509_sign(&certificate, &key, EVP_sha256()) > 0;
}

}  // namespace

LoopbackCertificate new_loopback_certificate() {
  const Owned<EVP_PKEY> key(EVP_EC_gen("P-256"), EVP_PKEY_free);
  const Owned<X509> certificate(X509_new(), X509_free);
  const Owned<BIO> pem(BIO_new(BIO_s_mem()), BIO_vfree);
  TlsContext context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  if (!key || !certificate || !pem || !context || !sign_for_loopback(*certificate, *key) ||
      SSL_CTX_use_certificate(context.get(), certificate.get()) != 1 ||
      SSL_CTX_use_PrivateKey(context.get(), key.get()) != 1 ||
      PEM_write_bio_X509(pem.get(), certificate.get()) != 1) {
    throw Error("cannot make a certificate for 127.0.0.1",
                "Check the OpenSSL configuration that OPENSSL_CONF names.");
  }
  char* text = nullptr;
  const long size = BIO_get_mem_data(pem.get(), &text);
  return {std::move(context), std::string(text, static_cast<size_t>(size))};
}

}  // namespace trodden::net
