// Keeps score bytes until the host has shown that they arrived, so that a reply can be sent again.
module wf_reply_queue (
    input logic clk,
    input logic rst_n,

    input  logic [7:0] in_data,
    input  logic       in_valid,
    output logic       in_ready,

    input  logic       advance,  // forget the last reply, and make one of all that has come since
    input  logic       rewind,   // back to the start of the last reply
    output logic [7:0] out_data,
    output logic       more,
    input  logic       taken
);
  logic [7:0] memory[2048];
  logic [10:0] written, first, read, stop;

  wire push = in_valid && in_ready;

  always_ff @(posedge clk) begin
    in_ready <= written + 1'b1 != first && !push;
    if (push) begin
      memory[written] <= in_data;
      written <= written + 1'b1;
    end

    out_data <= memory[read];
    more <= read != stop;
    if (taken) read <= read + 1'b1;
    if (rewind) read <= first;
    if (advance) begin
      first <= stop;
      read  <= stop;
      stop  <= written;
    end

    if (!rst_n) begin
      written <= '0;
      first <= '0;
      read <= '0;
      stop <= '0;
    end
  end

`ifndef SYNTHESIS
  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n && in_valid && !in_ready)) begin
      input_is_held: assert (in_valid && $stable(in_data))
        else $error("in_valid and in_data must be held until in_ready.");
    end
    if (push) begin
      never_overflows: assert (written + 1'b1 != first)
        else $error("A full queue must not be written.");
    end
    if (taken) begin
      never_underflows: assert (read != stop)
        else $error("No byte may be taken past the end of the reply.");
    end
    one_move_at_a_time: assert (!(advance && rewind))
      else $error("advance and rewind must not be high together.");
  end
`endif
endmodule
