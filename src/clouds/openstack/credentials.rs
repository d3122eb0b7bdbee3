//! The body of a sign-in to Keystone. The method is chosen from the settings that are present.

use serde_json::{Value, json};

use super::clouds_yaml::settings::{Auth, Settings};

/// The error completes "the cloud has …".
pub fn sign_in_body(settings: &Settings) -> Result<Value, &'static str> {
    let auth = &settings.auth;
    if let Some(secret) = &auth.application_credential_secret {
        // It is bound to its project, and Keystone refuses a scope beside it.
        return Ok(json!({"auth": {"identity": application_credential(auth, secret)?}}));
    }
    let identity = match &auth.token {
        Some(token) => identity("token", json!({"id": token})),
        None => password(settings)?,
    };
    Ok(match project(auth) {
        Some(project) => json!({"auth": {"identity": identity, "scope": {"project": project}}}),
        None => json!({"auth": {"identity": identity}}),
    })
}

fn identity(method: &str, details: Value) -> Value {
    json!({"methods": [method], method: details})
}

fn application_credential(auth: &Auth, secret: &str) -> Result<Value, &'static str> {
    let details = match (&auth.application_credential_id, &auth.application_credential_name, user(auth)) {
        (Some(id), ..) => json!({"id": id, "secret": secret}),
        (None, Some(name), Some(user)) => json!({"name": name, "user": user, "secret": secret}),
        _ => return Err("an application credential without an id, or a name and a user"),
    };
    Ok(identity("application_credential", details))
}

fn password(settings: &Settings) -> Result<Value, &'static str> {
    // The password of `v3oidcpassword` is the identity provider's, and must not go to Keystone.
    if let Some(auth_type) = &settings.auth_type
        && (!auth_type.contains("password") || auth_type.contains("oidc"))
    {
        return Err(
            "an auth_type that lacks its secret or is not supported; use a password, token or application credential",
        );
    }
    let (Some(mut user), Some(password)) = (user(&settings.auth), &settings.auth.password) else {
        return Err("no user and password, token or application credential (secure.yaml is read too)");
    };
    user["password"] = json!(password);
    Ok(identity("password", json!({"user": user})))
}

fn user(auth: &Auth) -> Option<Value> {
    if let Some(id) = &auth.user_id {
        return Some(json!({"id": id}));
    }
    let name = auth.username.as_ref()?;
    let domain = domain(&auth.user_domain_id, &auth.user_domain_name).unwrap_or_else(|| shared_domain(auth));
    Some(json!({"name": name, "domain": domain}))
}

fn project(auth: &Auth) -> Option<Value> {
    if let Some(id) = auth.project_id.as_ref().or(auth.tenant_id.as_ref()) {
        return Some(json!({"id": id}));
    }
    let name = auth.project_name.as_ref().or(auth.tenant_name.as_ref())?;
    let domain = domain(&auth.project_domain_id, &auth.project_domain_name).unwrap_or_else(|| shared_domain(auth));
    Some(json!({"name": name, "domain": domain}))
}

/// The domain of a user or project that has none of its own.
fn shared_domain(auth: &Auth) -> Value {
    let default_id = auth.default_domain.as_deref().unwrap_or("default");
    domain(&auth.domain_id, &auth.domain_name).unwrap_or_else(|| json!({"id": default_id}))
}

fn domain(id: &Option<String>, name: &Option<String>) -> Option<Value> {
    match (id, name) {
        (Some(id), _) => Some(json!({"id": id})),
        (None, Some(name)) => Some(json!({"name": name})),
        (None, None) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(text: &str) -> Option<String> {
        Some(text.to_owned())
    }

    fn with_password() -> Auth {
        Auth { username: set("me"), password: set("pw"), project_name: set("ours"), ..Auth::default() }
    }

    fn sent(auth: Auth) -> Result<Value, &'static str> {
        Ok(sign_in_body(&Settings { auth, ..Settings::default() })?["auth"].take())
    }

    #[test]
    fn a_password_is_scoped_to_the_project_in_the_default_domain() {
        let user = json!({"name": "me", "password": "pw", "domain": {"id": "default"}});
        let expected = json!({
            "identity": {"methods": ["password"], "password": {"user": user}},
            "scope": {"project": {"name": "ours", "domain": {"id": "default"}}},
        });
        assert_eq!(sent(with_password()), Ok(expected));
    }

    #[test]
    fn a_domain_of_its_own_wins_over_the_shared_one() {
        let auth = Auth { user_domain_name: set("Users"), domain_id: set("shared"), ..with_password() };
        assert_eq!(user(&auth).unwrap()["domain"], json!({"name": "Users"}));
        assert_eq!(project(&auth).unwrap()["domain"], json!({"id": "shared"}));
    }

    #[test]
    fn a_token_wins_over_a_password_and_an_id_over_a_name() {
        let expected =
            json!({"identity": {"methods": ["token"], "token": {"id": "t"}}, "scope": {"project": {"id": "p"}}});
        assert_eq!(sent(Auth { token: set("t"), tenant_id: set("p"), ..with_password() }), Ok(expected));
    }

    #[test]
    fn an_application_credential_wins_over_both_and_takes_no_scope() {
        let auth = Auth {
            application_credential_id: set("a"),
            application_credential_secret: set("s"),
            token: set("t"),
            ..with_password()
        };
        let identity =
            json!({"methods": ["application_credential"], "application_credential": {"id": "a", "secret": "s"}});
        assert_eq!(sent(auth), Ok(json!({"identity": identity})));
    }

    #[test]
    fn an_application_credential_by_name_needs_its_user() {
        let auth =
            Auth { application_credential_name: set("a"), application_credential_secret: set("s"), ..Auth::default() };
        assert_eq!(sent(auth), Err("an application credential without an id, or a name and a user"));
    }

    #[test]
    fn a_password_is_sent_only_for_a_password_auth_type() {
        for (auth_type, is_sent) in [("v3password", true), ("v3oidcpassword", false), ("token", false)] {
            let settings = Settings { auth: with_password(), auth_type: set(auth_type), ..Settings::default() };
            assert_eq!(sign_in_body(&settings).is_ok(), is_sent, "{auth_type}");
        }
    }
}
