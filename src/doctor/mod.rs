//! `doctor`: logs in, and holds an account's real objects against our import and our planner.
//!
//! It is given [`Inspection`]s and never the catalog, so it has no way to write.

mod flags;
mod recording;
mod report;
mod scrub;
mod text;

use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, stream};

use crate::engine::{Call, Examiner, Found, Heard, Identity, Inspection, Transcript};
pub use flags::Flags;
pub use recording::Recorder;
pub use report::Report;
use report::{CloudReport, ObjectReport, TypeReport, sentences};

/// Somebody is waiting, so an outage is not sat out.
const LOGIN_LIMIT: Duration = Duration::from_secs(60);
/// The CLI's own default parallelism.
const READS_AT_ONCE: usize = 10;

pub struct Doctor<'a> {
    /// The most objects of each type to read.
    pub limit: usize,
    pub flags: &'a Flags,
    pub recorder: Option<Recorder>,
    /// Is told what is going on, in a few words.
    pub progress: &'a dyn Fn(&str),
}

impl Doctor<'_> {
    pub async fn run(mut self, inspections: &[Inspection]) -> Report {
        let mut clouds = Vec::new();
        for inspection in inspections {
            clouds.push(self.check_cloud(inspection).await);
        }
        Report::new(clouds, self.recorder.map(Recorder::save))
    }

    async fn check_cloud(&mut self, inspection: &Inspection) -> CloudReport {
        let (cloud, name) = (&*inspection.cloud, inspection.cloud.name());
        let (call, transcript) = overheard(false);
        let mut identity = Identity::default();
        (self.progress)(&format!("{name}: logging in"));
        let login = cloud.identify(&call.op(LOGIN_LIMIT), &mut identity).await;
        for setting in &mut identity.settings {
            setting.source = self.flags.named_in(name, setting.source.clone());
        }
        let mut report = CloudReport::new(name, identity);
        report.add_warnings(call.take_diagnostics());
        if let Err(error) = login {
            let error = sentences(&error.diagnostic("Could not log in"));
            report.error = Some(self.flags.named_in(name, error));
            return report;
        }
        (self.progress)(&format!("{name}: trying each read"));
        if let Err(error) = cloud.probe(&call.op(LOGIN_LIMIT)).await {
            report.permissions_error = Some(format!("Could not try every read. {error}"));
        }
        report.add_refusals(cloud, &transcript.take());
        for examiner in &inspection.types {
            self.check_type(inspection, examiner, &mut report).await;
        }
        report
    }

    async fn check_type(
        &mut self,
        Inspection { cloud, .. }: &Inspection,
        examiner: &Examiner,
        report: &mut CloudReport,
    ) {
        let name = examiner.type_name();
        (self.progress)(&format!("{name}: listing"));
        let (call, transcript) = overheard(false);
        let mut listed = examiner.list(&call, self.limit.saturating_add(1)).await;
        report.add_refusals(&**cloud, &transcript.take());
        let mut checked = TypeReport::new(name, listed.len() > self.limit, call.take_diagnostics());
        listed.truncate(self.limit);

        let (total, records) = (listed.len(), self.recorder.is_some());
        let mut objects = stream::iter(listed)
            .map(|found| check_object(examiner, found, records))
            .buffered(READS_AT_ONCE);
        while let Some((object, heard)) = objects.next().await {
            report.add_refusals(&**cloud, &heard);
            if let Some(recorder) = &mut self.recorder {
                recorder.add(examiner, &object, cloud.recorded(&object.id, heard));
            }
            checked.objects.push(object);
            (self.progress)(&format!("{name}: {} of {total}", checked.objects.len()));
        }
        report.types.push(checked);
    }
}

async fn check_object(
    examiner: &Examiner,
    found: Found,
    records: bool,
) -> (ObjectReport, Vec<Heard>) {
    let (call, transcript) = overheard(records);
    let mut examination = examiner.examine(&call, &found.import_id).await;
    let unknown = &mut examination.unserved;
    unknown.extend(transcript.take_unknown_members());
    unknown.sort();
    unknown.dedup();
    (ObjectReport::new(found, examination), transcript.take())
}

fn overheard(is_whole: bool) -> (Call, Arc<Transcript>) {
    let transcript = Arc::new(Transcript::new(is_whole));
    (Call::default().overheard(transcript.clone()), transcript)
}
