//! How requests reach AWS: proxies, certificates and redirected services.

use aws_config::SdkConfig;
use aws_types::service_config::ServiceConfigKey;

use crate::emr::Settings;
use crate::engine::environment::expand_home;
use crate::engine::{Setup, Source};
use crate::model::Secret;
use crate::transport::{Options, Proxies};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    Emr,
    /// As the provider block's roles and the question for the account reach it.
    Sts,
    /// As a login from the environment or a profile reaches it, which `endpoint` does not redirect.
    StsOfChain,
    Sso,
    SignIn,
}

pub fn http_options(setup: &Setup<Settings>) -> Options {
    let settings = &setup.settings;
    let more = settings.user_agent.as_deref().unwrap_or_default().join(" ");
    Options {
        ca_bundle: settings.custom_ca_bundle.as_deref().map(expand_home),
        skip_verify: settings.insecure == Some(true),
        proxies: proxies(settings),
        ..Options::new(format!("{} {more}", setup.user_agent).trim_end())
    }
}

/// From `endpoints`, `endpoint`, the service's own variable, `AWS_ENDPOINT_URL` or the profile.
pub fn custom_endpoint(settings: &Settings, sdk: &SdkConfig, service: Service) -> Option<String> {
    let mut blocks = settings.endpoints.iter();
    let (id, written) = match service {
        Service::Emr => ("EMR", blocks.find_map(|it| it.emr.clone())),
        Service::Sts | Service::StsOfChain => ("STS", blocks.find_map(|it| it.sts.clone())),
        Service::Sso => ("SSO", blocks.find_map(|it| it.sso.clone())),
        Service::SignIn => ("Signin", None),
    };
    let general = settings.endpoint.clone();
    let general = general.filter(|_| matches!(service, Service::Emr | Service::Sts));
    written.or(general).or_else(|| {
        let key = ServiceConfigKey::builder()
            .service_id(id)
            .env("AWS_ENDPOINT_URL")
            .profile("endpoint_url");
        let url = sdk.service_config()?.load_config(key.build().ok()?);
        url.filter(|url| !url.is_empty())
    })
}

/// `None` if the block leaves them all to the environment.
fn proxies(settings: &Settings) -> Option<Proxies> {
    let (http, https) = (settings.http_proxy.clone(), settings.https_proxy.clone());
    if http.is_none() && https.is_none() && settings.no_proxy.is_none() {
        return None;
    }
    let variable = |names: [&'static str; 2]| Source::first_variable(&names).map(|(text, _)| text);
    let url = |names| variable(names).map(Secret::new);
    let except = settings.no_proxy.clone();
    Some(Proxies {
        https: https
            .or_else(|| url(["HTTPS_PROXY", "https_proxy"]))
            .or_else(|| http.clone()),
        http: http.or_else(|| url(["HTTP_PROXY", "http_proxy"])),
        except: except.or_else(|| variable(["NO_PROXY", "no_proxy"])),
    })
}
