// A register on a stream in both directions. `in_ready` is the enable of the pipeline before it.
module wf_skid #(
    parameter int WIDTH = 8
) (
    input  logic             clk,
    input  logic             rst_n,
    input  logic [WIDTH-1:0] in_data,
    input  logic             in_valid,
    output logic             in_ready,
    output logic [WIDTH-1:0] out_data,
    output logic             out_valid,
    input  logic             out_ready
);
  logic [WIDTH-1:0] spare;  // full exactly when in_ready is low
  wire out_free = !out_valid || out_ready;

  always_ff @(posedge clk) begin
    if (in_ready) spare <= in_data;
    if (out_free) out_data <= in_ready ? in_data : spare;
    if (!rst_n) begin
      in_ready  <= 1'b1;
      out_valid <= 1'b0;
    end else if (out_free) begin
      in_ready  <= 1'b1;
      out_valid <= in_valid || !in_ready;
    end else if (in_valid) begin
      in_ready <= 1'b0;
    end
  end

`ifndef SYNTHESIS
  initial begin
    width_is_positive: assert (WIDTH >= 1)
      else $fatal(1, "WIDTH must be at least 1.");
  end

  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n && in_valid && !in_ready)) begin
      input_is_held: assert (in_valid)
        else $error("in_valid must stay high until in_ready.");
    end
    if ($past(rst_n && out_valid && !out_ready)) begin
      output_is_held: assert (out_valid && $stable(out_data))
        else $error("out_valid and out_data must be held until out_ready.");
    end
  end
`endif
endmodule
