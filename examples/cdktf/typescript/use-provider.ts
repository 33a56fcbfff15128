import { Aspects, TerraformDataSource, TerraformProvider, TerraformResource, TerraformStack } from "cdktf";
import { IConstruct } from "constructs";

/**
 * Names `provider` on each of its resources and data sources in the stack that has none yet.
 * Terraform would otherwise guess from the type's name, and look for "hashicorp/databricks".
 */
export function useForWholeStack(provider: TerraformProvider): void {
  const name = provider.terraformGeneratorMetadata?.providerName;

  Aspects.of(TerraformStack.of(provider)).add({
    visit(node: IConstruct): void {
      if (!TerraformResource.isTerraformResource(node) && !TerraformDataSource.isTerraformDataSource(node)) {
        return;
      }
      if (node.terraformGeneratorMetadata?.providerName === name) {
        node.provider ??= provider;
      }
    },
  });
}
