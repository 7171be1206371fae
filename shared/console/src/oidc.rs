//! Signs an operator in by OpenID Connect: the code flow, with PKCE.

use axum::http::StatusCode;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use fleet_model::artifacts::Actor;
use fleet_store::records::Grant;
use jiff::SignedDuration;
use openidconnect::core::{CoreAuthenticationFlow, CoreClient, CoreProviderMetadata};
use openidconnect::{
    AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet, EndpointSet,
    HttpRequest, HttpResponse, IssuerUrl, Nonce, PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, Scope,
    TokenResponse,
};
use serde_json::Value;

use crate::call::{Answer, Call, cookie, see_other, with_cookie};
use crate::credentials::{self, random_hex};
use crate::problem::{Problem, Result};
use crate::server::OPERATOR_COOKIE;

const PENDING_COOKIE: &str = "fleet_sign_in";
const SESSION: SignedDuration = SignedDuration::from_hours(8);

pub struct Issuer {
    pub url: String,
    pub client_id: String,
    pub client_secret: Option<String>,
    /// The claim of the ID token that lists a person's groups.
    pub groups_claim: String,
    pub viewers: String,
    pub approvers: String,
}

impl Issuer {
    /// From variables named `FLEET_OIDC_…`. None unless there are an issuer and a client.
    pub fn from_environment() -> Option<Self> {
        let setting =
            |name: &str| std::env::var(format!("FLEET_OIDC_{name}")).ok().filter(|value| !value.is_empty());
        Some(Self {
            url: setting("ISSUER")?,
            client_id: setting("CLIENT_ID")?,
            client_secret: setting("CLIENT_SECRET"),
            groups_claim: setting("GROUPS_CLAIM").unwrap_or("groups".into()),
            viewers: setting("VIEWER_GROUP").unwrap_or("fleet-viewers".into()),
            approvers: setting("APPROVER_GROUP").unwrap_or("fleet-approvers".into()),
        })
    }

    fn grant_for(&self, claims: &Value) -> Option<Grant> {
        let groups = &claims[&self.groups_claim];
        let is_in = |group: &str| {
            groups == group || groups.as_array().is_some_and(|all| all.iter().any(|own| own == group))
        };
        [(&self.approvers, Grant::Approver), (&self.viewers, Grant::Viewer)]
            .into_iter()
            .find(|(group, _)| is_in(group))
            .map(|(_, grant)| grant)
    }
}

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

/// The issuer is the deployment's own choice, and so may be on its own network.
fn fetch(request: HttpRequest) -> std::result::Result<HttpResponse, ureq::Error> {
    let (head, mut body) = fleet_outbound::agent(true).run(request)?.into_parts();
    Ok(HttpResponse::from_parts(head, body.read_to_vec()?))
}

fn unavailable(error: impl std::fmt::Display) -> Problem {
    tracing::error!(%error, "the issuer could not be used");
    Problem::new(StatusCode::BAD_GATEWAY, "The sign-in service did not answer as it should. Try again.")
}

fn client<'a>(call: &'a Call) -> Result<(&'a Issuer, Client)> {
    let issuer = call.console.issuer.as_ref().ok_or_else(Problem::not_found)?;
    let metadata =
        CoreProviderMetadata::discover(&IssuerUrl::new(issuer.url.clone()).map_err(unavailable)?, &fetch)
            .map_err(unavailable)?;
    let (id, secret) =
        (ClientId::new(issuer.client_id.clone()), issuer.client_secret.clone().map(ClientSecret::new));
    let back = RedirectUrl::new(format!("{}/auth/callback", call.console.url)).map_err(unavailable)?;
    Ok((issuer, CoreClient::from_provider_metadata(metadata, id, secret).set_redirect_uri(back)))
}

/// The state, the nonce and the verifier all come from one secret, which only this browser holds.
fn derived(secret: &str) -> [String; 3] {
    ["state", "nonce", "verifier"].map(|purpose| fleet_model::Digest::of_parts([purpose, secret]).to_string())
}

fn own_path(path: &str) -> &str {
    let is_own = path.starts_with('/')
        && !path.starts_with("//")
        && path.bytes().all(|b| b.is_ascii_alphanumeric() || b"/._-".contains(&b));
    if is_own { path } else { "/" }
}

pub fn start(call: &Call) -> Answer {
    let secret = random_hex(32);
    let [state, nonce, verifier] = derived(&secret);
    let (address, ..) = client(call)?
        .1
        .authorize_url(
            CoreAuthenticationFlow::AuthorizationCode,
            || CsrfToken::new(state),
            || Nonce::new(nonce),
        )
        .add_scope(Scope::new("email".into()))
        .set_pkce_challenge(PkceCodeChallenge::from_code_verifier_sha256(&PkceCodeVerifier::new(verifier)))
        .url();
    let pending = format!("{secret}:{}", own_path(call.query.text("next").unwrap_or_default()));
    Ok(with_cookie(call.console, see_other(address.as_str()), PENDING_COOKIE, &pending, 600))
}

pub fn callback(call: &Call) -> Answer {
    let refused = |why: &str| Problem::new(StatusCode::FORBIDDEN, why);
    let pending = cookie(&call.headers, PENDING_COOKIE).and_then(|text| text.split_once(':'));
    let pending = pending.filter(|(secret, _)| call.query.text("state") == Some(&derived(secret)[0]));
    let ((secret, next), code) = pending
        .zip(call.query.text("code"))
        .ok_or_else(|| refused("The sign-in was not completed, or was not begun here."))?;
    let ([_, nonce, verifier], (issuer, client)) = (derived(secret), client(call)?);
    let request = client.exchange_code(AuthorizationCode::new(code.into())).map_err(unavailable)?;
    let tokens =
        request.set_pkce_verifier(PkceCodeVerifier::new(verifier)).request(&fetch).map_err(unavailable)?;
    let token = tokens.id_token().ok_or_else(|| unavailable("there is no ID token"))?;
    let verified = token
        .claims(&client.id_token_verifier(), &Nonce::new(nonce))
        .map_err(|_| refused("The sign-in service's token is not valid."))?;
    // The claim's name is a setting, so it is read from the payload that has just been verified.
    let payload =
        token.to_string().split('.').nth(1).and_then(|part| BASE64_URL_SAFE_NO_PAD.decode(part).ok());
    let claims: Value = serde_json::from_slice(&payload.unwrap_or_default()).map_err(unavailable)?;
    let not_a_member =
        || refused(&format!("You are in neither {} nor {}.", issuer.viewers, issuer.approvers));
    let grant = issuer.grant_for(&claims).ok_or_else(not_a_member)?;
    let email = verified.email().filter(|_| verified.email_verified() != Some(false));
    let actor =
        Actor { name: email.map_or(verified.subject().to_string(), |email| email.to_string()), reason: None };
    let (_, session) = credentials::issue(
        call.registry(),
        None,
        grant,
        &actor.name,
        Some(call.registry().now() + SESSION),
        &actor,
    )?;
    let response = with_cookie(call.console, see_other(own_path(next)), PENDING_COOKIE, "", 0);
    Ok(with_cookie(call.console, response, OPERATOR_COOKIE, &session, SESSION.as_secs()))
}
